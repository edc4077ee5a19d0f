"""Checkpoints that survive a kill, must fit the model, and never run code."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import CheckpointLoader, Runner

from mmdpd.engine.distributed import unwrapped
from mmdpd.engine.schedule import interval
from mmdpd.errors import InputError
from mmdpd.formats.files import replacing
from mmdpd.models.weights import (
    FORMAT_VERSION,
    all_finite,
    check_fit,
    locator_weights,
    read_checkpoint,
)
from mmdpd.registry import HOOKS

LAST, BEST = "last.pth", "best.pth"
_POINTER = "last_checkpoint"  # Where mmengine's `resume=True` looks.


class Diverged(InputError):
    """The loss or the weights are no longer finite."""


def load_from_weights_only(filename: str, map_location: object = None) -> dict[str, Any]:
    """Takes the place of mmengine's loaders, which unpickle anything."""
    if filename.startswith(("http://", "https://")):
        with TemporaryDirectory() as folder:
            download = Path(folder, Path(filename).name)
            torch.hub.download_url_to_file(filename, str(download))
            checkpoint = read_checkpoint(download)
    else:
        checkpoint = read_checkpoint(Path(filename).expanduser())
    checkpoint["meta"].pop("config", None)  # mmengine would execute it on resuming.
    checkpoint["meta"]["filename"] = filename
    return checkpoint


CheckpointLoader.register_scheme(
    list(CheckpointLoader._schemes), load_from_weights_only, force=True
)


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Keeps `last.pth` to resume from and `best.pth` to test, and checks what is loaded.

    Args:
        saves: How many times in a run to write `last.pth`.
        metric: The validation score, higher being better, that chooses `best.pth`.
    """

    priority = "VERY_LOW"

    def __init__(self, saves: int = 20, metric: str = "crowd/f1") -> None:
        self.saves = saves
        self.metric = metric

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        weights, filename = checkpoint["state_dict"], checkpoint["meta"]["filename"]
        needed = unwrapped(runner.model).state_dict()
        if not runner._resume:
            # Any method can start from, or test, the locator that another trained.
            check_fit(locator_weights(weights), locator_weights(needed), filename)
            checkpoint["state_dict"] = {**needed, **locator_weights(weights)}
        elif "optimizer" in checkpoint:
            check_fit(weights, needed, filename)
        else:
            raise InputError(f"{filename}: has no optimizer state. Resume from the run's {LAST}.")

    @master_only
    def before_train(self, runner: Runner) -> None:
        work_dir = Path(runner.work_dir)
        earlier = [path for name in (LAST, BEST) if (path := work_dir / name).exists()]
        if earlier and runner.iter == 0:
            attic = work_dir / "earlier" / runner.experiment_name
            attic.mkdir(parents=True)
            for path in earlier:
                path.rename(attic / path.name)
            (work_dir / _POINTER).unlink(missing_ok=True)
            runner.logger.warning(f"Starting afresh. The earlier checkpoints are now in {attic}.")

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not outputs["loss"].isfinite():
            raise _diverged(runner, "loss")
        steps = runner.iter + 1
        if steps % interval(runner.max_iters, self.saves) == 0 or steps == runner.max_iters:
            self._save_last(runner, steps)

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        if runner.iter == 0:  # `Runner.val()`, outside any training.
            return
        best, score = Path(runner.work_dir, BEST), metrics[self.metric]
        # The file, not the run's memory, says what is best: they differ after a resume.
        if score >= (read_checkpoint(best)["meta"]["score"] if best.exists() else -math.inf):
            _save(runner, best, dict(iter=runner.iter, score=score), resumable=False)
            runner.logger.info(f"Saved {best}, with {self.metric} {score:.2f}.")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        if not all_finite(checkpoint["state_dict"]):
            raise _diverged(runner, "weights")
        checkpoint["meta"]["mmdpd_format"] = FORMAT_VERSION
        # Log histories and NumPy's numbers would pickle as code.
        info = checkpoint["message_hub"]["runtime_info"]
        plain = {
            key: value for key, value in info.items() if type(value) in (bool, int, float, str)
        }
        checkpoint["message_hub"] = dict(
            log_scalars={}, runtime_info=plain, resumed_keys=dict.fromkeys(plain, True)
        )

    @master_only
    def _save_last(self, runner: Runner, steps: int) -> None:
        last = Path(runner.work_dir, LAST)
        _save(runner, last, dict(iter=steps), resumable=True)
        with replacing(last.with_name(_POINTER)) as scratch:
            scratch.write_text(str(last), "utf-8")


def _save(runner: Runner, path: Path, meta: dict, resumable: bool) -> None:
    with replacing(path) as scratch:
        runner.save_checkpoint(
            str(scratch.parent),
            scratch.name,
            save_optimizer=resumable,
            save_param_scheduler=resumable,
            meta=meta,
            by_epoch=False,
        )


def _diverged(runner: Runner, what: str) -> Diverged:
    return Diverged(
        f"Training stopped at step {runner.iter + 1}: NaN or infinity in the {what}. The "
        f"checkpoints in {runner.work_dir} are from before that. Try a lower learning rate."
    )
