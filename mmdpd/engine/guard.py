"""What keeps a run from loading the wrong weights, or saving ruined ones over good ones."""

from collections import deque
from pathlib import Path
from statistics import fmean
from typing import Any

from mmengine.dataset import InfiniteSampler
from mmengine.dist import is_main_process
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner

from mmdpd.engine.checkpoints import LAST, set_aside
from mmdpd.engine.distributed import unwrapped
from mmdpd.engine.resuming import check_resumable
from mmdpd.errors import InputError
from mmdpd.models.weights import all_finite, check_fit, in_our_names, locator_weights
from mmdpd.registry import HOOKS

_WINDOW = 10  # Steps whose crops have heads.
_LEARNT = 0.2  # The separation from which a run counts as finding heads.
_VANISHED = 0.1  # Of the best separation so far.
_BEST = "best_separation"  # In the message hub, which a resumed run gets back.


class Diverged(InputError):
    """The loss or the weights are no longer finite, or the heads have vanished."""


@HOOKS.register_module()
class GuardHook(Hook):
    """Checks what is loaded, and stops a ruined run before any hook saves a checkpoint of it.

    It watches the logged `separation`: the share of head pixels that pass the threshold, less that
    of the other pixels. A map that is empty, full or random has none.
    """

    priority = "HIGH"

    def __init__(self) -> None:
        self.separations: deque[float] = deque(maxlen=_WINDOW)

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint.get("meta", {}).pop("config", None)  # mmengine would execute it on resuming.
        weights, source = checkpoint.get("state_dict", checkpoint), runner._load_from
        needed = unwrapped(runner.model).state_dict()
        if runner._resume and "optimizer" not in checkpoint:
            raise InputError(f"{source}: has no optimizer state. Resume from the run's {LAST}.")
        if runner._resume:
            check_resumable(runner.cfg, checkpoint["meta"], source)
        if runner._resume or not locator_weights(needed):
            check_fit(weights, needed, source)
        else:  # Any method can start from, or test, the locator that another trained.
            weights = in_our_names(weights, runner.cfg.model.locator, source)
            check_fit(locator_weights(weights), locator_weights(needed), source)
            checkpoint["state_dict"] = {**needed, **locator_weights(weights)}

    def before_train(self, runner: Runner) -> None:
        by_epoch = isinstance(runner.train_loop, EpochBasedTrainLoop)
        if by_epoch and isinstance(runner.train_dataloader.sampler, InfiniteSampler):
            raise InputError(
                f"{runner.cfg.filename}: with InfiniteSampler an epoch would never end. "
                "Set train_dataloader.sampler.type to DefaultSampler."
            )
        if runner.iter == 0 and is_main_process():
            attic = Path(runner.work_dir, "earlier", runner.experiment_name)
            if set_aside(Path(runner.work_dir), attic):
                runner.logger.warning(f"Starting afresh. The earlier checkpoints are in {attic}.")

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not outputs["loss"].isfinite():
            raise _diverged(runner, "NaN or infinity in the loss")
        if "separation" in outputs:
            self.separations.append(float(outputs["separation"]))
        if len(self.separations) == _WINDOW:
            now = fmean(self.separations)
            runner.message_hub.update_info(
                _BEST, best := max(now, runner.message_hub.get_info(_BEST, 0.0))
            )
            if best >= _LEARNT and now < _VANISHED * best:
                raise _diverged(
                    runner, f"the heads have vanished (separation {now:.2f}, from {best:.2f})"
                )

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if not all_finite(checkpoint["state_dict"]):
            raise _diverged(runner, "NaN or infinity in the weights")


def _diverged(runner: Runner, cause: str) -> Diverged:
    return Diverged(
        f"Training stopped at step {runner.iter + 1}: {cause}. The checkpoints in "
        f"{runner.work_dir} are from before that. Try a lower learning rate."
    )
