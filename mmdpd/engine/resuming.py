"""The settings that a resumed run must share with the run that it goes on from."""

from collections.abc import Iterator, Mapping
from typing import Any

from mmengine.config import Config

from mmdpd.errors import InputError

KEY = "mmdpd_settings"  # In a checkpoint's `meta`.
_BINDING = ("model.", "train_dataloader.dataset.", "optim_wrapper.", "default_hooks.momentum.")
# Where files are, how they are held, and how maps are decoded.
_FREE = {"_scope_", "backbone_weights", "pretrained", "data_root", "cache_mb", "test_cfg"}
_MOST_NAMED = 5


def binding_settings(config: Config) -> dict[str, Any]:
    """Those that shape training, by the dotted keys of `--cfg-options`."""
    return {key: value for key, value in _flat(config.to_dict()) if key.startswith(_BINDING)}


def check_resumable(config: Config, meta: Mapping[str, Any], source: str) -> None:
    """Refuse a checkpoint that records other settings."""
    now = binding_settings(config)
    then = meta.get(KEY, now)
    changes = [
        f"{key} was {then.get(key, 'unset')}, and is {now.get(key, 'unset')}"
        for key in now | then
        if then.get(key) != now.get(key)
    ]
    if changes:
        raise InputError(
            f"{source}: was trained with other settings: {'; '.join(changes[:_MOST_NAMED])}. "
            "Resume with the same, or start a new run from its weights with load_from."
        )


def _flat(setting: Any, *path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(setting, dict | list | tuple):
        for key, value in setting.items() if isinstance(setting, dict) else enumerate(setting):
            if key not in _FREE:
                yield from _flat(value, *path, str(key))
    elif type(setting) in (bool, int, float, str):
        yield ".".join(path), setting
