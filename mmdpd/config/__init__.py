"""Reading a config."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mmengine.config import Config

from mmdpd.config.files import CONFIGS, find_config, on_base, shipped_ancestors
from mmdpd.config.names import check_names
from mmdpd.errors import InputError

__all__ = ["CONFIGS", "find_config", "is_plain_erm", "load_config", "unscoped"]

_OWN_TARGET = "test"  # The name under which a user's `test_dataloader.dataset` is scored.


def load_config(
    name: str, options: Mapping[str, Any] | None = None, base: str | None = None
) -> Config:
    """Read a config, and apply `--cfg-options` to it. `base` takes the place of the study's."""
    path = find_config(name)
    if base and not is_plain_erm(load_config(base)):
        raise InputError(
            f"{base}: has a method of its own. --base takes plain ERM, as iim_shha is."
        )
    try:
        with TemporaryDirectory() as copies:
            source = on_base(path, find_config(base).resolve(), copies) if base else path
            if source is None:
                raise InputError(
                    f"{path}: --base is for the configs in baselines/, ablations/ and leco/, and "
                    "those that inherit from them."
                )
            read = Config.fromfile(source)
            config = Config(read.to_dict(), read.text, path) if base else read
            check_names(config, options or {})
            config.merge_from_dict(dict(options or {}))
            _adopt_test_set(config, next(shipped_ancestors(source), None))
    except InputError:
        raise
    except Exception as error:  # A config is the user's program, and can raise anything.
        raise InputError(f"{path}: {type(error).__name__}: {error}") from error
    suffix = f"_on_{find_config(base).stem}" if base else ""
    config.setdefault("work_dir", f"work_dirs/{path.stem}{suffix}")
    return config


def is_plain_erm(config: Config) -> bool:
    model = config.get("model", {})
    return model.get("type") == "ERM" and not model.get("terms")


def unscoped(setting: Any) -> Any:
    """Without the marks that "mmdpd::" leaves, to compare with the settings of a relative base."""
    if isinstance(setting, dict):
        return {k: unscoped(v) for k, v in setting.items() if (k, v) != ("_scope_", "mmdpd")}
    return type(setting)(map(unscoped, setting)) if isinstance(setting, list | tuple) else setting


def _adopt_test_set(config: Config, ancestor: Path | None) -> None:
    """Make a target of a `test_dataloader.dataset` that the user set."""
    dataset, targets = _tested(config)
    if not dataset or (ancestor is None and dataset in targets.values()):
        return
    shipped_dataset, shipped_targets = _tested(Config.fromfile(ancestor) if ancestor else Config())
    if dataset == shipped_dataset and targets:
        return
    if targets == shipped_targets:  # The user asked for no other.
        config.optional_targets = {**config.get("optional_targets", {}), **targets}
        targets = {}
    config.targets = {**targets, _OWN_TARGET: dataset}


def _tested(config: Config) -> tuple[dict | None, dict]:
    dataset = dict((config.get("test_dataloader") or {}).get("dataset") or {})
    is_locator = "locator" in config.get("model", {}) or "model" not in config
    if is_locator and unscoped(dataset.get("pipeline")) == unscoped(config.get("test_pipeline")):
        dataset.pop("pipeline", None)  # It is there for MMSegmentation's API.
    return unscoped((dataset or None, config.get("targets", {})))
