import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from runs import TINY, as_flags, shell
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from mmdpd import InputError, Locator
from mmdpd.config import load_config
from mmdpd.datasets.benchmarks import MallDataset, SCUTHeadDataset
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.evaluation.scores import Tally, summarize
from mmdpd.formats.nwpu_text import read_predictions
from mmdpd.runtime.model_file import ModelFile
from mmdpd.runtime.names import NAMED


@pytest.fixture(scope="module")
def bundled():
    return Locator()


def f1(locator, dataset):
    samples = (dataset[index].values() for index in range(len(dataset)))
    return summarize([Tally.of(locator(image), s.gt_heads, s.radius) for image, s in samples])["f1"]


def test_the_bundled_model_is_small_and_is_what_its_config_describes(tmp_path):
    described = ModelFile.from_run(load_config("heads_r18_shha"), NAMED["shha"])
    described.save(tmp_path / "again.safetensors")
    assert NAMED["shha"].stat().st_size <= 12_000_000
    again, stored = ModelFile.read(tmp_path / "again.safetensors"), ModelFile.read()
    assert (again.config, again.pipeline.settings()) == (stored.config, stored.pipeline.settings())
    torch.testing.assert_close(again.weights, stored.weights, rtol=0, atol=0)


@pytest.mark.parametrize("shade", [0, 128, 255])
@pytest.mark.parametrize("size", [(1, 1), (2, 900), (300, 300), (480, 640)])
def test_a_blank_image_has_no_heads(bundled, shade, size):
    assert len(bundled(np.full((*size, 3), shade, np.uint8))) == 0


@pytest.mark.slow
def test_a_path_an_array_and_a_pil_image_give_the_same_heads(bundled, tmp_path):
    image = GeneratedCrowdDataset(count=1)[0]["inputs"]
    Image.fromarray(image).save(path := tmp_path / "a.png")
    first, *others = (bundled(form) for form in (image, path, str(path), Image.open(path)))
    assert len(first) == len(first.scores) > 0
    assert all(np.array_equal(first.points, other.points) for other in others)


@pytest.mark.slow
def test_the_test_command_and_the_locator_find_the_same_heads(mmdpd, bundled):
    target = {"targets.day.type": "GeneratedCrowdDataset", "targets.day.count": 1}
    flags = ["--targets", "day", "--submission-dir", ".", *as_flags(target)]
    assert mmdpd("test", "heads_r18_shha", NAMED["shha"], *flags).code == 0
    located = bundled(GeneratedCrowdDataset(count=1)[0]["inputs"])
    assert len(located) > 0
    assert np.array_equal(read_predictions(Path("day.txt"))["0"].points, np.rint(located.points))


@pytest.mark.slow
def test_the_python_interface_prints_nothing():
    code = "import numpy, mmdpd; mmdpd.Locator()(numpy.zeros((9, 9), 'uint8'))"
    done = shell(sys.executable, "-c", code, HF_HUB_OFFLINE=1)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.slow
def test_the_bundled_model_finds_real_heads(bundled, real_data):
    assert f1(bundled, SCUTHeadDataset(indices=list(range(0, 36, 8)))) > 80
    assert f1(bundled, MallDataset(split="train", indices=4)) > 65


@pytest.mark.slow
def test_export_keeps_the_locator_alone_and_overwrites_nothing(mmdpd):
    checkpoint = mmdpd("train", "dpd_demo", *as_flags(TINY)).out.strip()
    export = ("export", "dpd_demo", checkpoint, "--out", "model.safetensors")

    assert mmdpd(*export).code == 0

    trained, stored = torch.load(checkpoint)["state_dict"], load_file("model.safetensors")
    locator = {name: weights for name, weights in trained.items() if name.startswith("locator.")}
    torch.testing.assert_close(stored, locator, rtol=1e-3, atol=1e-6, check_dtype=False)
    assert Locator("model.safetensors").pipeline.scale == 1.5
    assert "--overwrite" in mmdpd(*export).err
    assert "don't fit" in mmdpd("export", "dpd_r18_shha", checkpoint, "--out", "other").err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: s.update(version=4), "newer mmdpd"),
        (lambda s: s.pop("pipeline"), "not an mmdpd model file"),
        (lambda s: s["pipeline"].update(scale=1e6), "scale must be"),
        (lambda s: s["pipeline"].update(pyramid={"best_extent": 0}), "pyramid"),
        (lambda s: s["locator"].update(neck=dict(type="os.mkdir", path="sprung")), "registered"),
        (lambda s: s["locator"]["backbone"].update(pretrained="other.pth"), "sets pretrained"),
        (lambda s: s["locator"]["backbone"].update(depth=34), "don't fit"),
        (lambda s: s["locator"]["backbone"].update(depth=1), "can't be built"),
    ],
)
def test_a_tampered_model_file_is_refused(tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    with safe_open(NAMED["shha"], "pt") as file:
        settings = json.loads(file.metadata()["mmdpd"])
    change(settings)
    save_file(load_file(NAMED["shha"]), "bad.safetensors", {"mmdpd": json.dumps(settings)})
    with pytest.raises(InputError, match=f"bad.safetensors: .*{message}"):
        Locator("bad.safetensors")
    assert not Path("sprung").exists()


def test_a_cut_off_model_file_is_refused(tmp_path):
    (path := tmp_path / "cut.safetensors").write_bytes(NAMED["shha"].read_bytes()[:-100])
    with pytest.raises(InputError, match=r"cut\.safetensors: damaged"):
        Locator(path)


@pytest.mark.slow
def test_fine_tuning_on_a_folder_halves_the_errors_on_other_images_of_its_camera(mmdpd, bundled):
    Path("set").mkdir()
    for n, scene in enumerate(GeneratedCrowdDataset("night", count=3, split="train")):
        Image.fromarray(scene["inputs"]).save(f"set/{n}.png")
        np.savetxt(f"set/{n}.csv", scene["data_samples"].gt_heads.points, fmt="%d", delimiter=",")

    outcome = mmdpd("finetune", "set", "--out", "night.safetensors", "--steps", 25)

    assert (outcome.code, outcome.out) == (0, "night.safetensors\n")
    unseen = GeneratedCrowdDataset("night", count=3)
    before, after = (100 - f1(model, unseen) for model in (bundled, Locator("night.safetensors")))
    assert after < before / 2
