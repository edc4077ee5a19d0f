"""The models that come with mmdpd."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from runs import shell
from scenes import write_scenes, write_video

from mmdpd import InputError, Locator
from mmdpd.config import load_config
from mmdpd.datasets.crowd import CrowdDataset
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.models.forward import TorchForward
from mmdpd.pipeline.calibration import Calibration
from mmdpd.runtime.model_file import ModelFile
from mmdpd.runtime.names import NAMED
from mmdpd.runtime.onnx_model import OnnxForward

SCENE = GeneratedCrowdDataset(count=1)[0]["inputs"][160:, :160].copy()
PINNED = json.loads(Path(__file__).with_name("pinned_heads.json").read_text())


@pytest.fixture(autouse=True)
def fp32(monkeypatch):
    monkeypatch.setenv("MMDPD_PRECISION", "fp32")


@pytest.fixture(scope="module")
def general():
    return Locator(ModelFile.read("general"))  # Through PyTorch.


def f1(found, truth, radius):
    return summarize([Tally.of(*pair, radius) for pair in zip(found, truth, strict=True)])["f1"]


@pytest.mark.parametrize("name", ["general", "large"])
def test_a_model_is_small_and_is_what_its_config_describes(name):
    described, stored = ModelFile.from_run(load_config(name), NAMED[name]), ModelFile.read(name)
    assert sum(path.stat().st_size for path in NAMED[name].parent.glob(f"{name}.*")) <= 32_000_000
    assert described.pipeline == stored.pipeline
    assert json.loads(json.dumps(described.config)).items() <= stored.config.items()


def test_a_file_of_version_2_keeps_the_calibration_that_it_holds():
    stored = ModelFile.read(NAMED["general"]).pipeline.calibration
    assert stored == Calibration(1.32, 0.57, 0.52, -0.24, blurred_extent=None)


@pytest.mark.parametrize("precision", ["fp32", ""])
def test_a_name_has_its_later_calibration_for_photos_alone(precision, monkeypatch):
    monkeypatch.setenv("MMDPD_PRECISION", precision)
    locator = Locator("general", "cpu")
    assert locator.pipeline == ModelFile.read("general").pipeline
    assert locator.pipeline.calibration.blurred_extent == 22
    assert locator.fixed_camera().survey.calibration.blurred_extent is None


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMED)
def test_a_models_heads_on_a_drawn_scene_stay_as_they_are(name):
    heads = Locator(name)(SCENE)
    assert len(heads) >= 5
    np.testing.assert_allclose(np.c_[heads.points, heads.scores], PINNED[name], atol=0.05)


@pytest.mark.slow
def test_the_default_is_general_with_no_network_and_gives_sizes(tmp_path):
    Image.fromarray(SCENE).save(tmp_path / "a.png")
    done = shell(sys.executable, "-m", "mmdpd", "predict", "a.png", cwd=tmp_path, HF_HUB_OFFLINE=1)
    assert done.returncode == 0, done.stderr
    line = json.loads((tmp_path / "predictions/predictions.jsonl").read_text())
    assert line["model"]["name"] == "general"
    assert np.shape(line["sizes"]) == (len(PINNED["general"]), 2)


def test_a_name_that_is_no_model_is_told_the_names():
    with pytest.raises(InputError, match=r"genral: no such model file.*general, large, shha"):
        Locator("genral")


def test_a_video_is_told_from_a_damaged_image(general, tmp_path):
    write_video(tmp_path / "gate.mp4", [SCENE] * 2)
    for call in (general, general.maps):
        with pytest.raises(InputError, match=r"gate\.mp4: is a video.*mmdpd\.watch"):
            call(tmp_path / "gate.mp4")
    for suffix in (".jpg", ".png"):
        Image.fromarray(SCENE).save(path := tmp_path / f"cut{suffix}")
        path.write_bytes(path.read_bytes()[:2000])
        with pytest.raises(InputError, match=rf"cut\{suffix}: .*damaged"):
            general(path)


def test_min_score_drops_weaker_heads(general):
    scores = general(SCENE).scores
    least = float(np.median(scores)) - 1e-3
    assert len(Locator("general", min_score=least)(SCENE)) == np.sum(scores >= least) < len(scores)
    with pytest.raises(InputError, match="min_score is 40"):
        Locator(min_score=40)


@pytest.mark.parametrize("shade", [0, 3, 128, 255])
@pytest.mark.parametrize("size", [(1, 1), (2, 900), (200, 300)])
def test_a_blank_image_has_no_heads(general, shade, size):
    assert len(general(np.full((*size, 3), shade, np.uint8))) == 0


@pytest.mark.slow
def test_general_finds_real_heads_from_afar_in_the_dark_and_close_up(general, real_data):
    for folder, indices, gain, least in (
        ("CityUHK-X", [1, 30], 8, 60),
        ("Closeups", [0, 4, 14], 1, 90),
    ):
        scenes = list(dataset := CrowdDataset(str(real_data / folder), indices=indices))
        found = [general(scene["inputs"] // gain) for scene in scenes]
        assert f1(found, [s["data_samples"].gt_heads for s in scenes], dataset.radius) > least


@pytest.mark.slow
def test_general_finds_the_same_heads_through_onnx(mmdpd, general):
    assert mmdpd("export", "--model", "general", "--out", "general.onnx").code == 0
    exported = Locator("general.onnx")
    for image in (SCENE, np.tile(SCENE[:40], (1, 3, 1))):  # In one window, and in several.
        ours, theirs = general(image), exported(image)
        np.testing.assert_allclose(theirs.points, ours.points, atol=0.01)
        np.testing.assert_allclose(theirs.sizes, ours.sizes, rtol=0.01)


@pytest.mark.slow
def test_fine_tuning_general_leaves_its_transformer_and_its_decoding(mmdpd):
    write_scenes("set", "day", 1)
    tune = ("finetune", "set", "--model", "general", "--out", "mine.safetensors", "--steps", 1)
    assert mmdpd(*tune).code == 0
    before, after = (ModelFile.read(model) for model in ("general", "mine.safetensors"))
    moved = [n for n, w in before.weights.items() if not np.allclose(w, after.weights[n], 1e-6, 0)]
    assert after.pipeline == before.pipeline
    assert "locator.backbone.join.1.weight" in moved
    assert not [name for name in moved if ".context." in name]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["general", "large"])
def test_a_cpu_runs_a_shipped_model_in_8_bits_and_finds_its_heads(name, monkeypatch):
    exact = Locator(name, "cpu")
    monkeypatch.delenv("MMDPD_PRECISION")
    quick = Locator(name, "cpu")
    assert (type(exact.forward), type(quick.forward)) == (TorchForward, OnnxForward)
    assert (quick.pipeline, quick.identity) == (exact.pipeline, exact.identity)
    assert f1([quick(SCENE)], [exact(SCENE)], 1.5) > 90
    tile = SCENE[None, :128, :224].copy()
    maps = [locator.forward(tile)[0].confidence.ravel() for locator in (quick, exact)]
    assert np.corrcoef(maps)[0, 1] > 0.98
    # Rounding moves `large` more on drawn heads. On a real frame it moves both alike.
    assert np.abs(np.subtract(*maps)).mean() < dict(general=0.005, large=0.02)[name]


@pytest.mark.slow
@pytest.mark.skipif(torch.accelerator.is_available(), reason="with a GPU, torch runs the model")
def test_the_default_model_predicts_without_the_slow_imports(tmp_path, monkeypatch):
    monkeypatch.delenv("MMDPD_PRECISION")
    Image.fromarray(SCENE).save(tmp_path / "a.png")
    command = "main(['predict', 'a.png', '--pictures'])"
    program = f"from mmdpd.cli import *; {command}; print(*sys.modules)"
    _, name, *modules = shell(sys.executable, "-c", program, cwd=tmp_path).stdout.split()
    assert name == "a.png" and "onnxruntime" in modules
    assert not {"torch", "scipy"} & set(modules)
