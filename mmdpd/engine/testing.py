"""Scoring a checkpoint on a config's target datasets."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.runner import Runner

from mmdpd.config import unscoped
from mmdpd.datasets.base import HeadDataset, MissingDataset
from mmdpd.engine.reporting import MatchPictureHook, ProgressBarHook
from mmdpd.engine.runner import UNBUILDABLE, unbuildable
from mmdpd.engine.runs import running
from mmdpd.errors import InputError
from mmdpd.evaluation.matching import Radius
from mmdpd.formats.files import check_apart
from mmdpd.registry import DATASETS

logger = logging.getLogger(__name__)


def score_targets(
    config: Config,
    checkpoint: str,
    names: Sequence[str] | None = None,
    radius: Radius | None = None,
    show_dir: Path | None = None,
    submission_dir: Path | None = None,
    launcher: str | None = None,
) -> dict[str, dict[str, Any]] | None:
    """The scores of the named targets, or of all that are there. Only the main process gets them.

    Args:
        radius: In place of each target's own.
        show_dir: Where to draw hits, misses and false alarms, in a folder a target.
        submission_dir: Where to write the predictions in NWPU's format, in a file a target.
    """
    config = deepcopy(config)
    config.load_from, config.resume = checkpoint, False
    config.merge_from_dict({"log_level": "WARNING", "default_hooks.logger": None})
    scores = {}
    # In a folder of its own, or the Runner would overwrite the config that training saved.
    with TemporaryDirectory() as config.work_dir, running(config, launcher) as runner:
        runner.register_hook(pictures := MatchPictureHook())
        runner.register_hook(ProgressBarHook())
        for name, dataset in find_targets(config, names, radius).items():
            pictures.folder = show_dir and show_dir / name
            if pictures.folder:
                check_apart(pictures.folder, dataset.image_paths())
            submission = submission_dir and str(submission_dir / f"{name}.txt")
            metrics = _test(runner, dataset, dict(config.test_evaluator, submission=submission))
            scores[name] = {**metrics, "radius": dataset.radius, "images": len(dataset)}
    return scores if runner.rank == 0 else None


def add_tta(config: Config) -> None:
    if "locator" not in config.model:
        raise InputError(
            f"{config.filename}: --tta is for a model.locator. For other segmentors, use "
            "MMSegmentation's tools/test.py --tta."
        )
    config.merge_from_dict({"model.test_cfg.mirror": True})


def known_targets(config: Config) -> dict[str, dict]:
    known = dict(config.get("targets", {}))
    for name, dataset in config.get("optional_targets", {}).items():
        # `--cfg-options targets.NAME.KEY=...` changes an optional target too.
        own = known.get(name, {})
        known[name] = own if "type" in own else {**dataset, **own}
    return unscoped(known)


def build_dataset(dataset: dict) -> HeadDataset:
    try:
        return DATASETS.build({"_scope_": "mmdpd", **dataset})
    except UNBUILDABLE as error:
        raise unbuildable(f"The dataset {dataset.get('type')}", error) from error


def find_targets(
    config: Config, names: Sequence[str] | None, radius: Radius | None = None
) -> dict[str, HeadDataset]:
    """The named targets, or else all of the config's that are there."""
    known = known_targets(config)
    if unknown := [name for name in names or () if name not in known]:
        raise InputError(f"The config has no target {unknown[0]}. It has {', '.join(known)}.")
    if untyped := [name for name, dataset in known.items() if "type" not in dataset]:
        raise InputError(f"The target {untyped[0]} has no dataset `type`. Check its spelling.")
    found, missing = {}, {}
    for name in names or config.get("targets", {}):
        try:
            found[name] = build_dataset({**known[name], **({"radius": radius} if radius else {})})
        except MissingDataset as error:
            if names:
                raise
            missing[name] = error
    if not found:
        raise InputError("\n".join(["None of the targets was found.", *map(str, missing.values())]))
    if missing and is_main_process():
        logger.warning(
            "Not found, so not scored: %s. Name one with --targets to see the layout it needs.",
            ", ".join(missing),
        )
    return found


def _test(runner: Runner, dataset: HeadDataset, evaluator: dict) -> dict[str, float]:
    # A Runner has one test loop, and no public way to give it another.
    runner._test_dataloader = {**runner.cfg.test_dataloader, "dataset": dataset}
    runner._test_evaluator, runner._test_loop = evaluator, dict(runner.cfg.test_cfg)
    return {name.rpartition("/")[2]: value for name, value in runner.test().items()}
