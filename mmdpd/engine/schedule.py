"""A run stated relative to its length, and a batch stated as the total over all processes."""

from typing import Any

import torch
from mmengine.device import get_device
from mmengine.hooks import LoggerHook
from mmengine.optim import _ParamScheduler
from mmengine.runner import IterBasedTrainLoop, Runner

from mmdpd.errors import InputError
from mmdpd.registry import LOOPS, PARAM_SCHEDULERS


def interval(max_iters: int, times: int) -> int:
    """The steps between events that happen at most `times` times in a run."""
    return -(-max_iters // max(times, 1))


def for_each_process(dataloader: dict, processes: int) -> dict:
    """A data loader's config with its share of the batch, which was stated as the total."""
    if (total := dataloader["batch_size"]) % processes:
        raise InputError(
            f"A total batch of {total} can't be shared evenly by {processes} processes. Use a "
            "number that divides it, or set --cfg-options train_dataloader.batch_size=N."
        )
    # On a CPU, workers would only take cores from the network.
    feeding = dict(num_workers=4, pin_memory=True) if torch.cuda.is_available() else {}
    return {**feeding, **dataloader, "batch_size": total // processes}


@LOOPS.register_module()
class RelativeTrainLoop(IterBasedTrainLoop):
    """An iteration-based loop in which `max_iters` alone rescales the run.

    Args:
        dataloader: Its `batch_size` is the total, which the processes share.
        validations: How many times to validate, at even steps. The last is at the end.
        stock: As for `IterBasedTrainLoop`. A `val_interval` takes the place of `validations`.
    """

    def __init__(
        self, runner: Runner, dataloader: dict, max_iters: int, validations: int = 1, **stock: Any
    ) -> None:
        if not isinstance(max_iters, int) or max_iters < 1:
            raise InputError(
                f"train_cfg.max_iters is {max_iters}. A run needs a whole number of steps, and at "
                "least one."
            )
        stock.setdefault("val_interval", interval(max_iters, validations))
        super().__init__(
            runner, for_each_process(dataloader, runner.world_size), max_iters, **stock
        )

    def run(self) -> Any:
        runner = self.runner
        for hook in runner.hooks:
            if isinstance(hook, LoggerHook):  # Or a short run would show no loss.
                hook.interval = min(hook.interval, self.max_iters)
        if self.iter < self.max_iters:
            runner.logger.info(
                f"Steps {self.iter + 1} to {self.max_iters}, on {len(self.dataloader.dataset)} "
                f"images, on {get_device()}. The whole log is in {runner.log_dir}."
            )
        else:
            runner.logger.info(f"The run has taken {self.iter} steps, and has none left.")
            if runner.val_loop is not None:
                runner.val_loop.run()  # It may have been killed in its last validation.
        return super().run()


@PARAM_SCHEDULERS.register_module()
class WarmupPolyLR(_ParamScheduler):
    """A linear rise over the share `warmup` of the run, then polynomial decay to zero."""

    def __init__(self, optimizer: Any, warmup: float = 0, power: float = 1, **span: Any) -> None:
        self.warmup = warmup
        self.power = power
        super().__init__(optimizer, "lr", **span)

    def _get_value(self) -> list[float]:
        steps = self.end - self.begin
        warm_steps = int(self.warmup * steps)
        if self.last_step < warm_steps:
            factor = (self.last_step + 1) / (warm_steps + 1)
        else:
            factor = ((steps - self.last_step) / (steps - warm_steps)) ** self.power
        return [factor * peak for peak in self.base_values]

    def load_state_dict(self, state_dict: dict) -> None:
        # The run may be resumed with another length.
        super().load_state_dict({**state_dict, "end": self.end})
