"""Catching a misspelt top-level setting, which mmengine would pass over."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from mmengine.config import Config

from mmdpd.errors import InputError

# The top-level names that mmengine, mmseg or mmdpd reads.
_SETTINGS = {
    *(
        f"{split}_{part}"
        for split in ("train", "val", "test")
        for part in ("cfg", "dataloader", "evaluator")
    ),
    *("activation_checkpointing", "auto_scale_lr", "compile", "custom_hooks", "custom_imports"),
    *("data_preprocessor", "default_hooks", "default_scope", "efficient_conv_bn_eval", "env_cfg"),
    *("experiment_name", "find_unused_parameters", "launcher", "load_from", "log_level"),
    *("log_processor", "model", "model_wrapper_cfg", "optim_wrapper", "optional_targets"),
    *("param_scheduler", "randomness", "resume", "runner_type", "sync_bn", "targets"),
    *("tta_model", "visualizer", "work_dir"),
}


def check_names(config: Config, options: Mapping[str, Any]) -> None:
    """Refuse a top-level name that is meant as a setting, and that nothing would read."""
    inherits = re.search(r"^_base_\b", config.text, re.MULTILINE)
    # A resolved config, which inherits nothing, keeps its variables but not their uses.
    meant = _SETTINGS if inherits else _SETTINGS - set(config)
    inner = dict(_inner_keys({name: config[name] for name in config if name in _SETTINGS}))
    code = re.sub("#.*", "", config.text)
    variables = [name for name in config if name not in _SETTINGS]
    unread = [name for name in variables if not re.search(rf"\b{name}\b(?!\s*[=:])", code)]
    new = [top for key in options if (top := key.partition(".")[0]) not in {*config, *_SETTINGS}]
    for name in (*unread, *new):
        guesses = get_close_matches(name, meant, cutoff=0.8)
        if name in inner and (inherits or name in new):
            guesses.append(inner[name])
        if guesses or name in new:
            remedy = f"Did you mean {guesses[0]}?" if guesses else "Remove it."
            raise InputError(f"{config.filename}: nothing reads a setting called {name}. {remedy}")


def _inner_keys(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each key at any depth, with its dotted path. Those of training come last."""
    for key, value in sorted(settings.items(), key=lambda item: "train" in str(item[0])):
        yield key, f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _inner_keys(value, f"{prefix}{key}.")
