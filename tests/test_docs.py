"""The docs' own code, run as it is printed, but for the length of training."""

import re
import shlex
import sys
from pathlib import Path
from runpy import run_path

import numpy as np
import pytest
from PIL import Image
from runs import ROOT, as_flags

from mmdpd.config import load_config
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.engine.runs import running

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def follow(page, mmdpd, options):
    """Saves the page's files and runs its commands. Gives each command's output."""
    for code in blocks(page, "python"):
        Path(code.split()[1]).write_text(code)
    brief = {"train_cfg.max_iters": 2, "train_cfg.validations": 1, "train_dataloader.batch_size": 2}
    shorter = dict(
        train=["--backbone-weights", "none", *as_flags(brief | options)], finetune=["--steps", 1]
    )
    outputs = {}
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *arguments = shlex.split(line)
        if program == "mmdpd":
            outputs[line] = mmdpd(*arguments, *shorter.get(arguments[0], []))
            assert outputs[line].code == 0, (line, outputs[line].err)
    return outputs


def labelled_folder(name, camera, count):
    Path(name).mkdir()
    for n, scene in enumerate(GeneratedCrowdDataset(camera, count)):
        Image.fromarray(scene["inputs"]).save(f"{name}/{n}.jpg")
        points = scene["data_samples"].gt_heads.points
        np.savetxt(f"{name}/{n}.csv", points, "%d", ",", header="x,y", comments="")


@pytest.mark.slow
def test_the_page_on_a_new_camera(mmdpd):
    labelled_folder("gate_train", "day", 3)
    labelled_folder("gate_test", "night", 1)
    labelled_folder("hall_train", "fog", 5)
    Path("gate_frames").mkdir()
    Image.open("gate_train/0.jpg").save("gate_frames/0.jpg")

    outputs = follow("new-camera.md", mmdpd, {})

    table = outputs["mmdpd test gate.py work_dirs/gate/best.pth --targets gate"].out
    assert re.search(r"\| gate +\| +1 \|.* 16 px \|", table)
    with running(load_config("mixed.py")) as runner:
        assert len(runner.train_dataloader.dataset) == 2 + 4


@pytest.mark.slow
def test_the_page_on_extending(mmdpd, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Image.new("RGB", (64, 64)).save("photo.jpg")
    scenes = {"type": "GeneratedCrowdDataset", "count": 2}
    options = {
        f"{split}_dataloader.dataset.{k}": v
        for split in ("train", "val")
        for k, v in scenes.items()
    }

    outputs = follow("extending.md", mmdpd, {**options, "default_hooks.logger.interval": 1})

    assert "loss_mirror" in outputs["mmdpd train mirror.py"].err
    assert all(
        term in outputs["mmdpd train combined.py"].err
        for term in ("loss_doubt", "loss_coral", "loss_proxy_dice")
    )
    assert Path(sys.modules["my_parts"].__file__).parent == tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / file if file else page).read_text(errors="replace")
        headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings]
        assert not anchor or anchor in anchors, (file, anchor)


@pytest.mark.parametrize(
    "results", sorted(ROOT.glob("benchmarks/results/*.json")), ids=lambda p: p.stem
)
def test_a_table_of_results_stands_once_and_as_its_file_has_it(results):
    with_tables = run_path(ROOT / "benchmarks/tables.py")["with_tables"]
    pages = [page.read_text() for page in PAGES]
    (page,) = [page for page in pages if f"<!-- table: {results.stem} -->" in page]
    assert with_tables(page) == page
