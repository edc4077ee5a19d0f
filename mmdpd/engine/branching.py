"""Runs that differ only after their ERM phase, and so can share it."""

import warnings
from copy import deepcopy
from itertools import product
from pathlib import Path

from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmdpd.engine.distributed import unwrapped
from mmdpd.methods.method import starts_as_erm
from mmdpd.models.weights import read_checkpoint
from mmdpd.registry import HOOKS


def switch_step(config: Config) -> int | None:
    """The step at which a config leaves plain ERM for momentum training, if it does."""
    hook = config.default_hooks.get("momentum")
    if not hook or not starts_as_erm(config.model):
        return None
    return HOOKS.build(hook).switch_step(config.train_cfg.max_iters)


def erm_phase(config: Config, steps: int) -> Config:
    """The first steps of a run, less every setting that has no effect on them."""
    phase = deepcopy(config)
    parts = ("locator", "loss", "test_cfg", "auxiliary_head")
    phase.model = dict(type="ERM", **{p: config.model[p] for p in parts if p in config.model})
    phase.default_hooks.pop("momentum", None)
    phase.optim_wrapper.get("paramwise_cfg", {}).get("custom_keys", {}).pop("generator", None)
    schedulers = phase.get("param_scheduler") or []
    for scheduler in [schedulers] if isinstance(schedulers, dict) else schedulers:
        scheduler.setdefault("end", config.train_cfg.max_iters)
    share = steps / config.train_cfg.max_iters
    phase.train_cfg.update(max_iters=steps, validations=int(share * config.train_cfg.validations))
    return phase


@HOOKS.register_module()
class BranchHook(Hook):
    """Starts a run where a checkpoint of its ERM phase ends: weights, optimizer and schedule."""

    def __init__(self, checkpoint: str) -> None:
        self.checkpoint = Path(checkpoint)

    def before_train(self, runner: Runner) -> None:
        if runner.iter:  # It was resumed from a checkpoint of its own.
            return
        stored = read_checkpoint(self.checkpoint)
        unwrapped(runner.model).load_state_dict(stored["state_dict"], strict=False)
        # States go by position, and the locator's parameters come first under every method.
        optimizer = runner.optim_wrapper.optimizer
        optimizer.load_state_dict({**optimizer.state_dict(), "state": stored["optimizer"]["state"]})
        runner.train_loop._iter = stored["meta"]["iter"]
        with warnings.catch_warnings(action="ignore"):  # That the optimizer has taken no step.
            for _, scheduler in product(range(runner.iter), runner.param_schedulers):
                scheduler.step()
