"""The package as users install it, away from the checkout."""

import shutil
import sys

import pytest
from PIL import Image
from runs import ROOT, TINY, as_flags, shell


def succeed(*command, **options):
    done = shell(*command, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_package_trains_tests_and_predicts(tmp_path, route):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "data", "work_dirs", "build"))
    if route == "wheel":  # By way of the source distribution, which must hold everything too.
        succeed(sys.executable, "-m", "build", cwd=source)
        (requirement,) = source.glob("dist/*.whl")
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Test"]):
            succeed(*git, *step, cwd=source)
        requirement = f"git+{source.as_uri()}"
    succeed(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, requirement)
    shutil.rmtree(source)
    (tmp_path / "mine.py").write_text('_base_ = "mmdpd::dpd/dpd_demo.py"\n')
    Image.new("RGB", (64, 64)).save(tmp_path / "blank.png")

    def installed(*command):
        return succeed(sys.executable, *command, cwd=tmp_path, PYTHONPATH=site)

    command = site / "bin/mmdpd"
    assert installed("-c", "from mmdpd.config import CONFIGS; print(CONFIGS)").startswith(str(site))
    usage = shell(site / "mmdpd/.mim/tools/dist_train.sh", "mine.py", 2, PYTHON="echo").stdout
    assert f"{site}/mmdpd/.mim/tools/train.py mine.py" in usage
    checkpoint = installed(command, "train", "mine.py", *as_flags(TINY)).strip()
    assert "| fog " in installed(command, "test", "dpd_demo", checkpoint, "--targets", "fog")
    assert installed(command, "predict", "blank.png") == "0\tblank.png\n"
