"""Hooks that add a batch to each step."""

from collections.abc import Iterator
from typing import Any

from mmengine.dist import broadcast_object_list
from mmengine.hooks import Hook
from mmengine.runner import IterBasedTrainLoop, Runner

from mmdpd.engine.schedule import for_each_process
from mmdpd.methods.momentum import SECOND
from mmdpd.registry import HOOKS

# In the message hub, which a resumed run gets back and a run from `load_from` doesn't.
SECOND_PHASE = "dpd_phase"


@HOOKS.register_module()
class TargetHook(Hook):
    """Adds a batch of the unlabelled target to each step.

    Args:
        dataloader: Its `dataset` and `batch_size`, which is the total, and any other settings.
    """

    def __init__(self, dataloader: dict) -> None:
        self.dataloader = {"collate_fn": dict(type="default_collate"), **dataloader}

    def before_train(self, runner: Runner) -> None:
        self.batches = _endless(runner, for_each_process(self.dataloader, runner.world_size), 1)

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        data_batch["unlabelled"] = next(self.batches)


class SecondCropHook(Hook):
    """Adds a second batch of the source to each step of the second phase."""

    batches: Iterator | None = None

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if runner.message_hub.get_info(SECOND_PHASE):
            self.batches = self.batches or self._open(runner)
            data_batch[SECOND] = next(self.batches)

    def _open(self, runner: Runner) -> Iterator:
        if isinstance(runner.train_loop, IterBasedTrainLoop):
            return runner.train_loop.dataloader_iterator
        # An epoch keeps all its steps, so the second crops have a loader of their own.
        first = runner.train_dataloader
        size, workers = first.batch_sampler.batch_size, first.num_workers
        return _endless(
            runner, dict(dataset=first.dataset, batch_size=size, num_workers=workers), 2
        )


def _endless(runner: Runner, dataloader: dict, stream: int) -> Iterator:
    """Batches with a seed of their own, which moves on when a run is resumed."""
    config = {"sampler": dict(type="InfiniteSampler", shuffle=True), **dataloader}
    # Ranks may have seeds of their own, but must cut their shards from one and the same shuffle.
    broadcast_object_list(seed := [runner.seed + runner.iter + stream])
    return iter(runner.build_dataloader(config, seed[0]))
