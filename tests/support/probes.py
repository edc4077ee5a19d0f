"""Hooks that watch, or sabotage, a run."""

import os
import signal
import time
from copy import deepcopy
from itertools import islice
from pathlib import Path

import torch
from mmengine.fileio import LocalBackend
from mmengine.hooks import Hook

from mmdpd.engine.batches import TargetHook
from mmdpd.engine.distributed import unwrapped
from mmdpd.engine.runs import running
from mmdpd.registry import HOOKS


class Recorder(Hook):
    """Keeps the state before the first step and after each."""

    priority = "LOWEST"

    def before_train(self, runner):
        self.states = {runner.iter: deepcopy(runner.model.state_dict())}
        self.first_optimizer_state = deepcopy(runner.optim_wrapper.state_dict()["state"])
        self.losses, self.rates = {}, {}

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        self.rates[runner.iter + 1] = runner.optim_wrapper.get_lr()["base_lr"][0]

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        self.states[runner.iter + 1] = deepcopy(runner.model.state_dict())
        self.losses[runner.iter + 1] = outputs


def record(config, *hooks):
    """Trains a config, and gives its `Recorder`."""
    with running(config) as runner:
        for hook in (recorder := Recorder(), *hooks):
            runner.register_hook(hook)
        runner.train()
    return recorder


class Stop(Hook):
    def __init__(self, after):
        self.after = after

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == self.after:
            raise KeyboardInterrupt


class Trap:
    """Unpickled, it makes the file `sprung`."""

    def __reduce__(self):
        return open, ("sprung", "w")


@HOOKS.register_module()
class SaveEachRank(Hook):
    def after_train(self, runner):
        state = dict(
            weights=unwrapped(runner.model).state_dict(), batch=runner.train_dataloader.batch_size
        )
        for hook in runner.hooks:
            if isinstance(hook, TargetHook):
                sampler = hook.batches._index_sampler.sampler
                state["target_images"] = list(islice(sampler._indices_of_rank(), 20))
        torch.save(state, Path(runner.work_dir, f"rank_{runner.rank}.pt"))


@HOOKS.register_module()
class KillWhileSaving(Hook):
    """Dies half-way through writing the checkpoint of `step`."""

    def __init__(self, step):
        self.step = step

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        def put_half(backend, data, path):
            Path(path).write_bytes(data[: len(data) // 2])
            os.kill(os.getpid(), signal.SIGKILL)

        if runner.iter + 1 == self.step:
            LocalBackend.put = put_half


@HOOKS.register_module()
class KillTheSweepOnce(Hook):
    """Kills the parent process before `step`, and notes the step at which each training starts."""

    priority = "LOWEST"

    def __init__(self, step, number):
        self.step, self.number = step, number

    def before_train(self, runner):
        with Path("started_at").open("a") as file:
            print(runner.iter, file=file)

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter + 1 == self.step and not Path("killed").exists():
            Path("killed").touch()
            os.kill(os.getppid(), self.number)
            time.sleep(2)
