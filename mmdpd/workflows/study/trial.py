"""One run of a sweep: train what is left, and score what is left."""

import json
from copy import deepcopy
from pathlib import Path

from mmengine.config import Config
from mmengine.utils import import_modules_from_strings

from mmdpd.engine.checkpoints import LAST
from mmdpd.engine.runs import train
from mmdpd.engine.schedule import interval
from mmdpd.engine.testing import build_dataset
from mmdpd.models.weights import read_checkpoint
from mmdpd.runtime.locator import Locator
from mmdpd.runtime.model_file import ModelFile
from mmdpd.workflows.study.measures import measure
from mmdpd.workflows.study.plan import Run

_CURVE_POINTS = 48


def complete(run: Run) -> None:
    config, result = run.config, run.result
    import_modules_from_strings(**config.get("custom_imports", dict(imports=None)))
    if not (result.curve and _is_trained(config)):
        result.curve, result.targets = [], {}  # Any that there are belong to lost weights.
        result.save(run.result_path)  # From here on, the folder is known to hold these settings.
        if run.phase:
            _train(run.phase, result.steps)
            start = str(Path(run.phase.work_dir, LAST))
            config.default_hooks.branch = dict(type="BranchHook", checkpoint=start)
        _train(config, result.steps)
        result.curve = _curve([Path(part.work_dir) for part in (run.phase, config) if part])
    # The last weights, not the best: rows are compared at equal steps.
    locator = Locator(ModelFile.from_run(config, Path(config.work_dir, LAST)))
    for name, dataset in run.unscored.items():
        result.targets[name] = dict(dataset=dataset, **measure(locator, build_dataset(dataset)))
        result.save(run.result_path)


def _is_trained(config: Config) -> bool:
    last = Path(config.work_dir, LAST)
    return last.exists() and read_checkpoint(last)["meta"]["iter"] >= config.train_cfg.max_iters


def _train(config: Config, total_steps: int) -> None:
    if not _is_trained(config):
        config = deepcopy(config)
        config.resume, config.log_level = True, "WARNING"
        config.default_hooks.progress = dict(type="ProgressBarHook")
        config.default_hooks.logger.interval = interval(total_steps, _CURVE_POINTS)
        train(config, launcher="none")


def _curve(work_dirs: list[Path]) -> list[dict[str, float]]:
    """What mmengine logged. Steps that were run again after a kill count as last run."""
    records: dict[int, dict[str, float]] = {}
    for work_dir in work_dirs:
        for log in sorted(work_dir.glob("*/vis_data/scalars.json")):
            for line in log.read_text("utf-8").split("\n")[:-1]:  # A kill can cut the last short.
                record = json.loads(line)
                records.setdefault(record["step"], {}).update(record)
    return [records[step] for step in sorted(records)]
