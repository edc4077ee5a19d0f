"""Checkpoints that survive a kill, and finding those of a work dir, whichever hook wrote them."""

import math
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import EpochBasedTrainLoop, Runner

from mmdpd.engine import resuming
from mmdpd.engine.batches import SECOND_PHASE
from mmdpd.engine.schedule import interval
from mmdpd.errors import InputError
from mmdpd.formats.files import replacing
from mmdpd.models.weights import FORMAT_VERSION, read_checkpoint
from mmdpd.registry import HOOKS

LAST, BEST = "last.pth", "best.pth"
_POINTER = "last_checkpoint"  # Where mmengine's `resume=True` looks.
_RESUMABLE = (LAST, "iter_*.pth", "epoch_*.pth")


@HOOKS.register_module()
class SafeCheckpointHook(Hook):
    """Keeps `last.pth` to resume from and `best.pth` to test. Each is replaced in one step.

    Args:
        saves: How many times in a run to write `last.pth`.
        metric: The validation score, higher being better, that chooses `best.pth`.
    """

    priority = "VERY_LOW"

    def __init__(self, saves: int = 20, metric: str = "crowd/f1") -> None:
        self.saves = saves
        self.metric = metric

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        steps = runner.iter + 1
        if not _by_epoch(runner) and self._is_due(steps, runner.max_iters):
            _save_last(runner, dict(iter=steps))

    def after_train_epoch(self, runner: Runner) -> None:
        epochs = runner.epoch + 1
        if _by_epoch(runner) and self._is_due(epochs, runner.max_epochs):
            _save_last(runner, dict(iter=runner.iter, epoch=epochs))

    @master_only
    def after_val_epoch(self, runner: Runner, metrics: Any = None) -> None:
        if runner.iter == 0:  # `Runner.val()`, outside any training.
            return
        if self.metric not in metrics:
            raise InputError(
                f"{runner.cfg.filename}: validation gives no {self.metric}. Set "
                f"default_hooks.checkpoint.metric to one of {', '.join(metrics)}."
            )
        best, score = Path(runner.work_dir, BEST), float(metrics[self.metric])
        # Weights from before the switch would pass for DPD's, and owe it nothing.
        switched = bool(runner.message_hub.get_info(SECOND_PHASE))
        # The file, not the run's memory, says what is best: they differ after a resume.
        earlier = read_checkpoint(best)["meta"] if best.exists() else dict(score=-math.inf)
        if (switched, score) >= (earlier.get("switched", switched), earlier["score"]):
            meta = dict(iter=runner.iter, score=score, switched=switched)
            _save(runner, best, meta, resumable=False)
            runner.logger.info(f"Saved {best}: {self.metric} {score:.2f} at step {runner.iter}.")

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        checkpoint["meta"]["mmdpd_format"] = FORMAT_VERSION
        checkpoint["meta"][resuming.KEY] = resuming.binding_settings(runner.cfg)
        # Without log histories and NumPy's numbers, a plain `torch.load` reads the file.
        info = checkpoint["message_hub"]["runtime_info"]
        plain = {
            key: value for key, value in info.items() if type(value) in (bool, int, float, str)
        }
        checkpoint["message_hub"] = dict(
            log_scalars={}, runtime_info=plain, resumed_keys=dict.fromkeys(plain, True)
        )

    def _is_due(self, done: int, total: int) -> bool:
        return done % interval(total, self.saves) == 0 or done == total


def latest_checkpoint(work_dir: Path) -> Path | None:
    """The checkpoint to resume from. The work dir may have been moved since it was written."""
    if (pointer := work_dir / _POINTER).is_file() and (name := pointer.read_text("utf-8").strip()):
        here = work_dir / Path(name).name
        return here if here.exists() else Path(name)
    return max(_matching(work_dir, _RESUMABLE), key=lambda path: path.stat().st_mtime, default=None)


def best_checkpoint(runner: Runner, work_dir: Path) -> Path | None:
    """The one that validation chose, if any."""
    stock = runner.message_hub.get_info("best_ckpt")  # From mmengine's `save_best`.
    best = Path(stock) if stock else work_dir / BEST
    return best if best.exists() else None


def set_aside(work_dir: Path, attic: Path) -> bool:
    """Move a folder's checkpoints out of a new run's way, and say whether there were any."""
    earlier = _matching(work_dir, (*_RESUMABLE, BEST, "best_*_iter_*.pth", "best_*_epoch_*.pth"))
    for path in earlier:
        attic.mkdir(parents=True, exist_ok=True)
        path.rename(attic / path.name)
    (work_dir / _POINTER).unlink(missing_ok=True)
    return bool(earlier)


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def _by_epoch(runner: Runner) -> bool:
    return isinstance(runner.train_loop, EpochBasedTrainLoop)


@master_only
def _save_last(runner: Runner, meta: dict) -> None:
    last = Path(runner.work_dir, LAST)
    _save(runner, last, meta, resumable=True)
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
