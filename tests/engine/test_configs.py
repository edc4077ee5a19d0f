"""Every baseline, ablation, variant and LeCo config, on generated scenes."""

import sys
from pathlib import Path

import pytest
import torch
from PIL import Image
from probes import record
from runs import ROOT, as_flags, shell, tiny_config

from mmdpd.config import CONFIGS, load_config
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.models.segmentors.terms import Batch
from mmdpd.registry import MODELS

NAMES = [
    f"{folder}/{path.stem}"
    for folder in ("baselines", "ablations", "leco")
    for path in sorted((CONFIGS / folder).glob("*.py"))
]
OWN_TERMS = {
    "irm": {"loss_irm"},
    "coral": {"loss_coral"},
    "momentum": {"loss_momentum"},
    "dpd": {"loss_momentum", "loss_proxy_dice", "loss_proxy_l1"},
    "mc_dropout": {"loss_perturbed"},
    "cdan": {"loss_baseline"},
    "bnm_leco": {"loss_baseline", "loss_leco"},
    "dpd_leco": {"loss_baseline", "loss_leco", "loss_momentum", "loss_proxy_dice", "loss_proxy_l1"},
}
TARGET = "default_hooks.target.dataloader"


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    for n, scene in enumerate(GeneratedCrowdDataset("night", 2)):
        Image.fromarray(scene["inputs"]).save(folder / f"{n}.jpg")
        (folder / f"{n}.csv").write_text("x,y\n5,5\n")
    return folder


def brief(name, frames):
    options = {
        "model.locator.backbone_weights": None,
        "train_cfg.max_iters": 4,
        "train_dataloader.dataset.type": "GeneratedCrowdDataset",
        "train_dataloader.dataset.count": 2,
        "train_dataloader.dataset.pipeline.1.size": 32,
        "default_hooks.checkpoint": None,
        "log_level": "WARNING",
        **dict.fromkeys(["val_cfg", "val_dataloader", "val_evaluator"]),
    }
    if name.startswith("leco"):
        options |= {f"{TARGET}.dataset.data_root": frames, f"{TARGET}.dataset.pipeline.1.size": 32}
    return {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_every_config_trains(name, tmp_path, frames):
    run = record(load_config(name, {**brief(name, frames), "work_dir": str(tmp_path)}))

    assert all(term.isfinite() for losses in run.losses.values() for term in losses.values())
    weight = "locator.neck.top.0.weight"
    assert not torch.equal(run.states[3][weight], run.states[4][weight])
    if expected := OWN_TERMS.get(name.partition("/")[2]):
        erm = {"loss", "loss_bce", "loss_dice", "loss_mse", "loss_l1", "threshold", "separation"}
        assert run.losses[4].keys() - erm == expected
    assert ("loss_l1" in run.losses[4]) == ("fixed" not in name)
    assert "loss_leco" not in run.losses[1]


@pytest.mark.parametrize("name", ["baselines/efdm", "baselines/rsc", "ablations/dpd"])
def test_a_config_switches_to_the_papers_network(name):
    config = load_config(name, base="iim_shha")
    model = MODELS.build({**config.model, "_scope_": "mmdpd"})
    images, ones = torch.zeros(2, 32, 32, 3, dtype=torch.uint8), torch.ones(2, 1, 32, 32)
    targets = dict(mask=ones, weight=ones)
    second = dict(second=Batch(images, targets)) if "dpd" in name else {}

    assert "loss_mse" in model.loss(images, targets, **second)
    assert (config.model.locator.backbone.type, config.train_cfg.max_iters) == ("VGGFPN", 20_000)
    assert config.work_dir.endswith("_on_iim_shha")


@pytest.mark.slow
def test_a_restart_draws_the_generator_afresh(tmp_path):
    run = record(tiny_config(tmp_path, custom_hooks=[dict(type="GeneratorRestartHook", every=5)]))
    weights = {step: state["generator.projection.weight"] for step, state in run.states.items()}
    moves = [(weights[step + 1] - weights[step]).abs().max() for step in (4, 5)]
    assert moves[0] < 0.01 < moves[1]


@pytest.mark.slow
@pytest.mark.parametrize(("target_statistics", "passes"), [(False, 4), (True, 8)])
def test_the_target_enters_bn_statistics_only_if_asked(tmp_path, frames, target_statistics, passes):
    options = {"work_dir": str(tmp_path), "model.target_statistics": target_statistics}
    run = record(load_config("mcc_leco", {**brief("leco", frames), **options}))
    assert run.states[4]["locator.neck.top.1.num_batches_tracked"] == passes


@pytest.mark.slow
def test_the_targets_labels_are_never_opened(tmp_path, frames):
    opened, watching = set(), [True]
    sys.addaudithook(lambda event, what: watching and event == "open" and opened.add(str(what[0])))
    options = {**brief("leco", frames), "work_dir": str(tmp_path)}
    record(load_config("dpd_leco", options))
    watching.clear()
    assert {Path(name).name for name in opened if name.startswith(str(frames))} == {
        "0.jpg",
        "1.jpg",
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", ["leco/cdan_leco", "baselines/coral"])
def test_two_processes_end_with_the_same_weights(name, tmp_path, frames):
    (tmp_path / "mine.py").write_text(
        f'_base_ = "mmdpd::{name}.py"\n'
        'custom_imports = dict(imports=["probes"])\ncustom_hooks = [dict(type="SaveEachRank")]\n'
    )
    options = {**brief(name, frames), "train_dataloader.batch_size": 2}
    del options["default_hooks.checkpoint"]
    command = [
        ROOT / "tools/dist_train.sh",
        tmp_path / "mine.py",
        2,
        "--work-dir",
        tmp_path / "run",
    ]

    done = shell(*command, *as_flags(options))

    assert done.returncode == 0, done.stderr
    first, second = (torch.load(tmp_path / f"run/rank_{rank}.pt") for rank in (0, 1))
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    if name.startswith("leco"):  # Each pass over the two frames gives each rank another.
        assert [1 - index for index in first["target_images"]] == second["target_images"]
