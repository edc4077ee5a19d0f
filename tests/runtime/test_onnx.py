import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from runs import ROOT, TINY, as_flags, shell
from scenes import texture, write_scenes

from mmdpd import InputError, Locator
from mmdpd.cli import main
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.evaluation.scores import Tally, summarize

SCENE = GeneratedCrowdDataset(count=1)[0]["inputs"]


@pytest.fixture(autouse=True)
def fp32(monkeypatch):
    monkeypatch.setenv("MMDPD_PRECISION", "fp32")


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("onnx") / "heads.onnx"
    assert main(["export", "--out", str(path)]) == 0
    return path


@pytest.mark.slow
@pytest.mark.parametrize("image", [SCENE, SCENE[:97, :333], SCENE[:1, :1]], ids=np.shape)
def test_onnx_finds_the_same_heads_at_any_size(exported, image):
    ours, theirs = Locator()(image), Locator(exported)(image)
    assert (len(ours) > 0) == (image.size > 3)
    np.testing.assert_allclose(theirs.points, ours.points, atol=0.01)
    np.testing.assert_allclose(theirs.scores, ours.scores, atol=1e-3)


def predict_without_torch(folder, *flags):
    Image.fromarray(SCENE).save(folder / "a.png")
    absent = ["torch", "mmengine", "mmseg", "matplotlib", "safetensors", "jinja2"]
    arguments = ["predict", "a.png", *map(str, flags)]
    code = (
        "import sys\n"
        "class Absent:\n"
        "    def find_spec(name, *_):\n"
        f"        if name in {absent}: raise ModuleNotFoundError(name=name)\n"
        "sys.meta_path.insert(0, Absent)\n"
        f"import mmdpd.cli; sys.exit(mmdpd.cli.main({arguments}))"
    )
    return shell(sys.executable, "-c", code, cwd=folder)


@pytest.mark.slow
def test_predict_runs_onnx_without_torch(exported, tmp_path):
    done = predict_without_torch(tmp_path, "--model", exported, "--pictures", "--maps", "--fast")
    assert done.stdout == f"{len(Locator(fast=True)(SCENE))}\ta.png\n", done.stderr


@pytest.mark.slow
def test_what_needs_a_missing_package_says_so_before_any_work(exported, tmp_path):
    for flags, package in (
        (("--model", "shha"), "mmseg"),
        (("--model", exported, "--plot"), "matplotlib"),
    ):
        done = predict_without_torch(tmp_path, *flags)
        assert (done.returncode, done.stdout) == (1, "")
        assert done.stderr.startswith(f"mmdpd: {package} is missing.")


def test_the_file_holds_no_path_of_this_machine(exported):
    assert not any(str(place).encode() in exported.read_bytes() for place in (ROOT, sys.prefix))


@pytest.mark.slow
def test_a_checkpoint_with_a_threshold_learner_exports(mmdpd):
    checkpoint = mmdpd("train", "dpd_demo", *as_flags(TINY)).out.strip()
    assert mmdpd("export", "dpd_demo", checkpoint, "--out", "m.safetensors").code == 0
    assert mmdpd("export", "--model", "m.safetensors", "--out", "m.ONNX") == (0, "m.ONNX\n", "")
    image = texture((300, 130))
    ours, theirs = (Locator(name).maps(image) for name in ("m.safetensors", "m.ONNX"))
    np.testing.assert_allclose(theirs[:2], ours[:2], atol=1e-4)


@pytest.mark.slow
def test_int8_is_smaller_and_finds_nearly_the_same_heads(mmdpd, exported):
    write_scenes("source", "day", 2, labels=False, split="train")
    assert mmdpd("export", "--out", "int8.onnx", "--int8", "source").code == 0
    assert Path("int8.onnx").stat().st_size < exported.stat().st_size / 3
    tally = Tally.of(Locator("int8.onnx")(SCENE), Locator(exported)(SCENE), 2)
    assert summarize([tally])["f1"] > 90


def test_onnx_mistakes_are_named(mmdpd, exported, monkeypatch):
    Path("cut.onnx").write_bytes(exported.read_bytes()[:9999])
    with pytest.raises(InputError, match=r"cut\.onnx: damaged"):
        Locator("cut.onnx")
    with pytest.raises(InputError, match="can't be used"):
        Locator(exported, "tpu")
    assert "only predicts" in mmdpd("finetune", ".", "--model", exported, "--out", "new").err
    assert "mmdpd export" in mmdpd("adapt", ".", "--out", "new.onnx").err
    assert mmdpd("export", "--out", "new.safetensors", "--int8", ".").code == 2
    assert mmdpd("export", "dpd_demo", "--out", "new.onnx").code == 2
    assert mmdpd("export", "--out", "new.onnx", "--cfg-options", "model.test_cfg.scale=2").code == 2
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "mmdpd.runtime.onnx_export")
    assert "needs onnx. Install mmdpd with its extra" in mmdpd("export", "--out", "new.onnx").err


@pytest.mark.slow
@pytest.mark.parametrize(("size_wh", "is_enlarged"), [((640, 480), True), ((1024, 768), False)])
def test_fast_enlarges_only_small_images(size_wh, is_enlarged):
    locator, pixels = Locator(fast=True), []
    forward = locator.forward
    locator.forward = lambda tile: pixels.append(tile.size / 3) or forward(tile)
    locator(np.tile(SCENE, (3, 3, 1))[: size_wh[1], : size_wh[0]])
    # The full size and all its halvings come to 1.4 times the image. Only enlarging takes more.
    least, most = (1.4, 6) if is_enlarged else (0.33, 1.4)
    assert least < sum(pixels) / (size_wh[0] * size_wh[1]) < most
