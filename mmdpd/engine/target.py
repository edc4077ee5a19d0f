from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmdpd.engine.schedule import for_each_process
from mmdpd.registry import HOOKS


@HOOKS.register_module()
class TargetHook(Hook):
    """Adds a batch of the unlabelled target to each step.

    Args:
        dataloader: Its `dataset` and `batch_size`, which is the total, and any other settings.
    """

    def __init__(self, dataloader: dict) -> None:
        endless = dict(type="InfiniteSampler", shuffle=True)
        stacked = dict(type="default_collate")
        self.dataloader = {"sampler": endless, "collate_fn": stacked, **dataloader}

    def before_train(self, runner: Runner) -> None:
        # A seed of its own, which moves on when a run is resumed.
        seed = runner.seed + runner.iter + 1
        config = for_each_process(self.dataloader, runner.world_size)
        self.batches = iter(runner.build_dataloader(config, seed))

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        data_batch["unlabelled"] = next(self.batches)
