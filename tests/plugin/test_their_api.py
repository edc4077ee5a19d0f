"""MMSegmentation's API, hooks and tools on our configs."""

import runpy
import sys
from copy import deepcopy
from pathlib import Path

import mmseg
import numpy as np
import pytest
import torch
from mmengine.analysis import FlopAnalyzer, get_model_complexity_info
from mmengine.dataset import Compose, pseudo_collate
from mmseg.apis import MMSegInferencer, inference_model, init_model, show_result_pyplot
from PIL import Image
from probes import Recorder
from runs import TINY, as_flags, tiny_config
from scenes import write_scenes

from mmdpd import Locator
from mmdpd.config import find_config, load_config
from mmdpd.engine.runs import running, train
from mmdpd.runtime.model_file import ModelFile

DEMO = str(find_config("dpd_demo"))
LEARNT = Path(__file__).parents[1] / "stored/0.3.0"  # A tiny network that finds generated heads.


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_scenes(folder := tmp_path_factory.mktemp("api") / "scenes", "day", 1)
    return folder


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    """A config of today with that network, and a checkpoint that it wrote."""
    config = tiny_config(tmp_path_factory.mktemp("learnt"), **{"train_cfg.max_iters": 1})
    old = load_config(str(LEARNT / "tiny.py")).model
    config.model.update(locator=old.locator, test_cfg=old.test_cfg, generator=None)
    config.optim_wrapper.optimizer.lr, config.load_from = 0, str(LEARNT / "last.pth")
    return config, str(train(config))


@pytest.mark.slow
def test_inference_model_finds_the_locators_heads_in_a_file_or_a_bgr_array(learnt, folder):
    config, checkpoint = learnt
    rgb = np.array(Image.open(folder / "0.png"))
    locator = Locator(ModelFile.from_run(config, Path(checkpoint)))
    expected, maps = locator(rgb), locator.maps(rgb)
    model = init_model(deepcopy(config), checkpoint, "cpu")

    from_file = inference_model(model, str(folder / "0.png"))
    from_array, smaller = inference_model(model, [rgb[..., ::-1], rgb[:99, :70, ::-1]])

    assert len(expected) > 20 and smaller.pred_sem_seg.shape == (99, 70)
    for result in (from_file, from_array):
        np.testing.assert_array_equal(result.pred_heads.points, expected.points)
        np.testing.assert_array_equal(result.pred_sem_seg.data[0], maps.confidence > maps.threshold)
    picture = show_result_pyplot(model, rgb, from_file, 1, show=False, with_labels=False)
    assert np.array_equal(picture.any(2), from_file.pred_sem_seg.data[0])


def test_results_are_in_the_stored_images_pixels_after_a_resize_and_a_flip(learnt, folder):
    model = init_model(deepcopy(learnt[0]), learnt[1], "cpu")
    load, *_, pack = model.cfg.test_pipeline
    changes = [dict(type="Resize", scale_factor=1.1), dict(type="RandomFlip", prob=1.0)]
    items = [
        Compose([load, *each, pack])(dict(img_path=folder / "0.png")) for each in ([], changes)
    ]
    plain, changed = model.test_step(pseudo_collate(items))
    x, y = np.rint(changed.pred_heads.points).astype(int).T
    for result in (plain, changed):
        assert result.pred_sem_seg.data[0, y, x].float().mean() > 0.8


def test_weights_that_are_loaded_after_a_prediction_are_the_ones_used(learnt, folder):
    model = init_model(deepcopy(learnt[0]), device="cpu")
    untrained = inference_model(model, str(folder / "0.png"))
    model.load_state_dict(torch.load(learnt[1])["state_dict"])
    assert (
        len(untrained.pred_heads)
        == 0
        < len(inference_model(model, str(folder / "0.png")).pred_heads)
    )


def test_the_inferencer_saves_masks_and_pictures(learnt, folder, tmp_path):
    inferencer = MMSegInferencer(*learnt, device="cpu", show_progress=False)
    mask = inferencer(str(folder / "0.png"), out_dir=str(tmp_path))["predictions"]
    assert 0.005 < mask.mean() < 0.2
    assert inferencer.visualizer.dataset_meta["classes"] == ("background", "head")
    assert [Image.open(path).size for path in tmp_path.glob("*/*.png")] == [(384, 288)] * 2


@pytest.mark.slow
@pytest.mark.parametrize("reader", ["IoUMetric", "SegVisualizationHook", None])
def test_validation_makes_masks_just_when_a_metric_or_a_hook_reads_them(
    learnt, folder, tmp_path, reader
):
    config = deepcopy(learnt[0])
    config.work_dir, config.load_from = str(tmp_path), learnt[1]
    config.val_dataloader = dict(
        config.val_dataloader, dataset=dict(type="CrowdDataset", data_root=str(folder))
    )
    if reader == "IoUMetric":
        config.val_evaluator = [config.val_evaluator, dict(type=reader)]
    elif reader:
        config.custom_hooks = [dict(type=reader, draw=True, interval=1)]
    with running(config) as runner:
        runner.model.register_forward_hook(lambda _, inputs, samples: seen.extend(samples))
        seen = []
        scores = runner.val()

    assert scores["crowd/f1"] > 50
    assert ("pred_sem_seg" in seen[0]) == bool(reader)
    assert (scores.get("mIoU", 0) > 60) == (reader == "IoUMetric")
    pictures = [Image.open(path).size for path in tmp_path.rglob("val_*.png")]
    assert pictures == [(2 * 384, 288)] * (reader == "SegVisualizationHook")


def run_tool(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    tool = Path(mmseg.__file__).parent / ".mim/tools/analysis_tools" / name
    runpy.run_path(str(tool), run_name="__main__")


def test_their_flop_counter(monkeypatch, capsys):
    run_tool(monkeypatch, "get_flops.py", DEMO, "--shape", 64)
    counted = get_model_complexity_info(init_model(DEMO, device="cpu"), (3, 64, 64))
    assert f"Flops: {counted['flops_str']}" in capsys.readouterr().out
    assert counted["flops"] > 1e7
    counter = FlopAnalyzer(init_model(DEMO, device="cpu"), torch.zeros(1, 3, 64, 64))
    assert counter.total() and not any("conv" in name for name in counter.unsupported_ops())


def test_their_dataset_browser(monkeypatch, tmp_path):
    flags = as_flags(
        {**TINY, "train_dataloader.dataset.count": 1, "visualizer.name": tmp_path.name}
    )
    run_tool(monkeypatch, "browse_dataset.py", DEMO, "--not-show", "--output-dir", tmp_path, *flags)
    assert [Image.open(path).size for path in tmp_path.iterdir()] == [(64, 64)]


def test_browse_draws_each_crop_beside_its_mask(mmdpd, folder):
    source = dict(type="CrowdDataset", data_root=folder, split="all")
    Path("mine.py").write_text(
        '_base_ = "mmdpd::iim/iim_r18_shha.py"\n'
        f"train_dataloader = dict(dataset={source | dict(data_root=str(folder))})"
    )
    outcome = mmdpd("browse", "mine.py", "--count", 2, "--out", "seen")

    assert outcome.out.split() == ["seen/000_0.png", "seen/001_0.png"]
    crop, tinted = np.hsplit(np.array(Image.open("seen/000_0.png")), 2)
    on_blobs = (crop != tinted).any(2)
    assert 0.005 < on_blobs.mean() < 0.2
    assert np.greater(*crop[on_blobs].mean(0)[::2] - (20, 0))  # Faces: redder than blue.
    assert "holds the input" in mmdpd("browse", "mine.py", "--out", folder).err


@pytest.mark.slow
def test_dpd_switches_under_an_epoch_loop_with_an_ema_hook(tmp_path):
    config = tiny_config(tmp_path, custom_hooks=[dict(type="EMAHook", momentum=0.5)])
    config.train_cfg, config.param_scheduler = None, None
    del config.default_hooks["momentum"]  # DPD then gets the default one.
    config.train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=2)
    config.train_dataloader.update(batch_size=3, sampler=dict(type="DefaultSampler"))
    with running(config) as runner:
        runner.register_hook(run := Recorder())
        runner.train()

    assert ["loss_proxy_dice" in losses for losses in run.losses.values()] == [False] * 2 + [
        True
    ] * 2
    name = "neck.top.0.weight"
    expected = run.states[2][f"locator.{name}"]
    for step in (3, 4):
        expected = expected.lerp(run.states[step][f"locator.{name}"], 0.01)
    torch.testing.assert_close(run.states[4][f"momentum.{name}"], expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["segformer_iim_shha", "dpd_mobilenet_fpn_shha"])
def test_a_proof_config_trains_and_tests_by_our_commands(mmdpd, name):
    write_scenes("scenes", "day", 1)
    Image.open("scenes/0.png").crop((0, 0, 100, 60)).save("scenes/0.png")
    Path("scenes/0.csv").write_text("x,y\n20,20\n")
    options = {
        "train_cfg.max_iters": 2,
        "train_cfg.validations": 1,
        "train_dataloader.batch_size": 2,
    }
    for place in ("train_dataloader.dataset", "val_dataloader.dataset", "targets.mall"):
        options |= {
            f"{place}.type": "CrowdDataset",
            f"{place}.data_root": "scenes",
            f"{place}.split": "all",
        }
    trained = mmdpd("train", name, *as_flags(options))
    flags = ["--targets", "mall", "--show-dir", "seen", *as_flags(options)]
    tested = mmdpd("test", name, trained.out.strip(), *flags)
    assert (trained.code, tested.code) == (0, 0), trained.err + tested.err
    assert "| mall" in tested.out and Path("seen/mall/0.png.jpg").exists()
