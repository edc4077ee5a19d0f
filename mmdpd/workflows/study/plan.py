"""Which runs a sweep has, where each lives, and which ERM phase it starts from."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmdpd.config import is_plain_erm, unscoped
from mmdpd.engine.branching import erm_phase, switch_step
from mmdpd.engine.checkpoints import LAST
from mmdpd.engine.testing import find_targets, known_targets
from mmdpd.errors import InputError
from mmdpd.workflows.study.results import NAME, Result

_WITHOUT_EFFECT = ("work_dir", "log_level", "resume", "targets", "optional_targets")


@dataclass
class Run:
    """One config with one seed. Its folder is the config's `work_dir`.

    Attributes:
        phase: The config of the ERM phase that it shares, if any.
        targets: The config of each dataset to score, by name.
        result: What is known of it so far.
    """

    config: Config
    phase: Config | None
    targets: dict[str, dict[str, Any]]
    result: Result

    @property
    def result_path(self) -> Path:
        return Path(self.config.work_dir, NAME)

    @property
    def unscored(self) -> dict[str, dict[str, Any]]:
        scored = {name: target["dataset"] for name, target in self.result.targets.items()}
        return {
            name: dataset for name, dataset in self.targets.items() if scored.get(name) != dataset
        }


def plan_runs(
    configs: Mapping[str, Config],
    seeds: Sequence[int],
    target_names: Sequence[str] | None,
    folder: Path,
    base: str | None,
) -> list[Run]:
    """Every run, seed by seed. Whatever can be refused is, before any training."""
    for config in configs.values():
        if config.train_cfg.get("type") != "RelativeTrainLoop":
            raise InputError(f"{config.filename}: a sweep needs train_cfg's RelativeTrainLoop.")
    switches = {step for config in configs.values() if (step := switch_step(config))}
    targets = _targets(configs, target_names)
    runs = []
    for seed in dict.fromkeys(seeds):
        seeded = {name: _seeded(config, seed) for name, config in configs.items()}
        phases = {
            digest(phase): phase
            for config in seeded.values()
            if (step := switch_step(config)) and step < config.train_cfg.max_iters
            for phase in [erm_phase(config, step)]
        }
        for key, phase in phases.items():
            phase.work_dir = str(folder / "erm_phases" / key)
        for name, config in seeded.items():
            # Plain ERM can leave a phase at any step, and so takes the longest.
            steps = sorted(switches) if is_plain_erm(config) else [switch_step(config)]
            keys = [digest(erm_phase(config, step)) for step in steps if step]
            shared = [phases[key] for key in keys if key in phases]
            on_base = f"_on_{base}" if base else ""
            config.work_dir = str(folder / "runs" / f"{name}{on_base}" / f"seed_{seed}")
            fresh = Result(name, base, seed, config.train_cfg.max_iters, digest(config))
            runs.append(Run(config, shared[-1] if shared else None, targets[name], fresh))
    for run in runs:
        _take_up(run)
    return runs


def _take_up(run: Run) -> None:
    """Go on from what the run has, unless it or another seed of its row had other settings."""
    for path in run.result_path.parents[1].glob(f"*/{NAME}"):
        earlier = Result.read(path)
        if not (earlier.targets or path.with_name(LAST).exists()):
            continue  # It failed before its first step.
        if earlier.settings != digest(_seeded(run.config, earlier.seed)):
            raise InputError(
                f"{path.parent}: was run with other settings. Choose another --out, or delete "
                "that folder."
            )
        if path == run.result_path:
            run.result = earlier


def digest(config: Config) -> str:
    settings = {key: value for key, value in config.items() if key not in _WITHOUT_EFFECT}
    text = json.dumps(unscoped(settings), sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _seeded(config: Config, seed: int) -> Config:
    config = deepcopy(config)
    config.merge_from_dict({"randomness.seed": seed})
    return config


def _targets(
    configs: Mapping[str, Config], names: Sequence[str] | None
) -> dict[str, dict[str, dict[str, Any]]]:
    """Each config's targets that are there. Reading labels takes time, so like configs share it."""
    found, targets = {}, {}
    for name, config in configs.items():
        known = json.dumps(known_targets(config), default=str)
        if known not in found:
            found[known] = find_targets(config, names)
            if bare := [target for target, data in found[known].items() if not data.has_labels]:
                raise InputError(f"{bare[0]}: has no labels to score. Leave it out of --targets.")
        targets[name] = {target: json.loads(known)[target] for target in found[known]}
    return targets
