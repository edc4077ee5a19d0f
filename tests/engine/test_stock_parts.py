"""mmengine's own hooks and loops in our runs, and what our runs leave of the host process."""

import os
import sys
from copy import deepcopy
from pathlib import Path

import pytest
import torch
from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.registry import Registry
from mmengine.runner import CheckpointLoader, Runner
from probes import Stop, Trap, record
from runs import ROOT, TINY, shell, tiny_config

from mmdpd import InputError, registry
from mmdpd.engine.runs import running, train
from mmdpd.engine.testing import score_targets
from mmdpd.models.weights import read_checkpoint

STOCK_SAVING = {
    "default_hooks.checkpoint": dict(
        _delete_=True, type="CheckpointHook", by_epoch=False, interval=2, max_keep_ckpts=2
    )
}
BY_EPOCH = {
    "train_cfg": dict(_delete_=True, type="EpochBasedTrainLoop", max_epochs=3, val_interval=2),
    "train_dataloader.batch_size": 2,
    "train_dataloader.sampler.type": "DefaultSampler",
}


def configured(work_dir, options, **more):
    config = tiny_config(work_dir, **more)
    config.merge_from_dict(deepcopy(options))
    return config


def scores(config, checkpoint):
    config.targets = dict(day=dict(type="GeneratedCrowdDataset", count=1))
    return score_targets(config, str(checkpoint))["day"]


class Validations(Hook):
    steps = ()

    def before_val(self, runner):
        self.steps += (runner.iter,)


@pytest.mark.slow
def test_the_stock_checkpoint_hook_resumes_where_it_stopped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        record(configured(tmp_path, STOCK_SAVING), Stop(5))
    saved = read_checkpoint(tmp_path / "iter_4.pth")
    moved = tmp_path.rename(tmp_path.with_name("moved"))

    config = configured(moved, STOCK_SAVING, resume=True)
    assert train(config) == moved / "iter_6.pth"

    resumed = read_checkpoint(moved / "iter_6.pth")
    assert not (moved / "earlier").exists()
    assert {state["step"].item() for state in saved["optimizer"]["state"].values()} == {1, 4}
    assert {state["step"].item() for state in resumed["optimizer"]["state"].values()} == {3, 6}


@pytest.mark.slow
def test_the_stock_hooks_best_checkpoint_is_tested_and_outlives_a_second_run(tmp_path):
    config = configured(tmp_path, STOCK_SAVING)
    config.default_hooks.checkpoint.update(save_best="crowd/f1", rule="greater")

    best = train(config)

    assert best.name.startswith("best_crowd_f1_iter_")
    assert scores(config, best)["images"] == 1
    first = best.read_bytes()
    train(config)
    assert [path.read_bytes() for path in tmp_path.glob(f"earlier/*/{best.name}")] == [first]


@pytest.mark.slow
def test_the_ema_hooks_weights_are_saved_resumed_and_tested(tmp_path):
    hook = dict(type="EMAHook", momentum=0.5)
    with pytest.raises(KeyboardInterrupt):
        record(config := tiny_config(tmp_path, custom_hooks=[hook]), Stop(2))
    stopped = read_checkpoint(tmp_path / "last.pth")
    run = record(tiny_config(tmp_path, custom_hooks=[hook], resume=True))

    name = next(name for name in run.states[6] if name.startswith("locator.head."))
    average = stopped["state_dict"][name]
    assert not torch.equal(run.states[2][name], average)
    for step in range(3, 7):
        average = (average + run.states[step][name]) / 2
    torch.testing.assert_close(read_checkpoint(tmp_path / "last.pth")["state_dict"][name], average)
    plain = tiny_config(tmp_path)
    assert scores(config, tmp_path / "last.pth") == scores(plain, tmp_path / "last.pth")


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"train_cfg.val_interval": 4},
        {"train_cfg": dict(_delete_=True, type="IterBasedTrainLoop", max_iters=6, val_interval=4)},
        BY_EPOCH,
    ],
    ids=["ours", "by iteration", "by epoch"],
)
def test_each_loop_validates_at_its_interval_and_resumes_through_the_switch(tmp_path, options):
    with pytest.raises(KeyboardInterrupt):
        record(configured(tmp_path, options), Stop(2))
    run = record(configured(tmp_path, options, resume=True), seen := Validations())

    assert seen.steps == (4, 6)
    assert list(run.losses) == [3, 4, 5, 6]
    assert [step for step, losses in run.losses.items() if "loss_momentum" in losses] == [4, 5, 6]


def test_an_epoch_that_would_never_end_is_refused(tmp_path):
    with pytest.raises(InputError, match="DefaultSampler"):
        train(configured(tmp_path, {"train_cfg": BY_EPOCH["train_cfg"]}))


def test_a_file_runs_no_code_inside_a_run_and_loads_as_ever_outside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    torch.save(dict(state_dict={}, meta=Trap()), "trap.pth")
    torch.save(dict(state_dict={}, meta=dict(path=Path("any object"))), "neighbour.pth")
    environment = dict(os.environ)

    with running(tiny_config(tmp_path)):
        with pytest.raises(InputError, match="could run code"):
            CheckpointLoader.load_checkpoint("trap.pth")
        with pytest.raises(Exception, match="Weights only"):
            torch.load("trap.pth", weights_only=False)

    assert not Path("sprung").exists()
    assert CheckpointLoader.load_checkpoint("neighbour.pth")["meta"]["path"] == Path("any object")
    assert dict(os.environ) == environment


@pytest.mark.slow
def test_a_bare_runners_stock_checkpoint_opens(tmp_path):
    (tmp_path / "mine.py").write_text('_base_ = "mmdpd::dpd/dpd_demo.py"')
    config = Config.fromfile(tmp_path / "mine.py")
    config.merge_from_dict({**TINY, "train_cfg.max_iters": 2, "work_dir": str(tmp_path / "run")})
    config.merge_from_dict(deepcopy(STOCK_SAVING))
    Runner.from_cfg(config).train()
    assert scores(config, tmp_path / "run/iter_2.pth")["images"] == 1


HOST = """
import gc, logging, os, sys, torch
from mmengine import Config, DefaultScope
from mmengine.registry import Registry
from mmengine.runner import CheckpointLoader
import mmseg.models  # It has effects of its own.

def state():
    return (
        dict(CheckpointLoader._schemes), dict(vars(Config)), dict(os.environ), gc.get_threshold(),
        torch.serialization.get_safe_globals(), torch.get_num_threads(), torch.is_grad_enabled(),
        list(logging.root.handlers), DefaultScope.get_current_instance(),
    )

before = state()
import mmdpd, mmdpd.engine
mmdpd.Locator(sys.argv[1])
assert state() == before, [(a, b) for a, b in zip(before, state()) if a != b]
"""


@pytest.mark.slow
def test_making_a_locator_leaves_the_host_process_alone():
    done = shell(sys.executable, "-c", HOST, ROOT / "tests/stored/0.3.0/model.safetensors")
    assert done.returncode == 0, done.stderr


def test_no_registry_of_ours_makes_mmengine_say_that_we_are_not_installed():
    ours = [each for each in vars(registry).values() if isinstance(each, Registry)]
    assert len(ours) > 10 and all(each._locations for each in ours)
