"""Reading weights without running code, and checking that they fit."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from mmdpd.errors import InputError
from mmdpd.models.compact import expanded
from mmdpd.models.released import converted, is_released

FORMAT_VERSION = 1  # Of checkpoints.
LOCATOR = "locator."  # The prefix of the locator's weights, under every method.


class _Unread:
    """Stands in for the log histories that mmengine's own hook pickles, and does nothing."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


# All that a checkpoint may hold beyond tensors and plain data.
_ALLOWED: list[Any] = [
    (_Unread, "mmengine.logging.history_buffer.HistoryBuffer"),
    (_Unread, "builtins.getattr"),
    *(np.ndarray, np.dtype, np.empty(0).__reduce__()[0], np.float64().__reduce__()[0]),
    *(type(np.dtype(code)) for code in "?bBilqfd"),
]


def _unpickle(path: Path) -> Any:
    # On leaving, torch forgets whatever it is given here, though the host had allowed it too.
    added = [item for item in _ALLOWED if item not in torch.serialization.get_safe_globals()]
    with torch.serialization.safe_globals(added):
        return torch.load(path, "cpu", weights_only=True)


def read_checkpoint(path: Path) -> dict[str, Any]:
    """A checkpoint, with at least `state_dict` and `meta`. A file of bare weights will do."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Name a checkpoint, such as {path / 'best.pth'}.")
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        with path.open("rb") as file:
            is_safetensors = file.read(9)[8:] == b"{"  # A length, then a JSON header.
        stored = expanded(load_file(path)) if is_safetensors else _unpickle(path)
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path}: refused. It is not a checkpoint of tensors and plain data, "
            "and loading anything else could run code."
        ) from error
    except (SafetensorError, RuntimeError, OSError, EOFError, LookupError, ValueError) as error:
        raise InputError(f"{path}: cut off, damaged, or not a checkpoint.") from error
    is_whole = isinstance(stored, dict) and "state_dict" in stored
    checkpoint: dict[str, Any] = {"meta": {}, **(stored if is_whole else {"state_dict": stored})}
    if not all(isinstance(checkpoint[part], dict) for part in ("state_dict", "meta")):
        raise InputError(f"{path}: not a checkpoint.")
    if checkpoint["meta"].get("mmdpd_format", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(f"{path}: written by a newer mmdpd. Upgrade to read it.")
    checkpoint["state_dict"] = {  # Without the prefix of a data-parallel wrapper.
        str(name).removeprefix("module."): value for name, value in checkpoint["state_dict"].items()
    }
    if isinstance(hub := checkpoint.get("message_hub"), dict):
        info = hub.get("runtime_info", {})
        hub.update(log_scalars={}, resumed_keys=dict.fromkeys(info, True))
    return checkpoint


def locator_weights(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name: tensor for name, tensor in weights.items() if str(name).startswith(LOCATOR)}


def in_our_names(weights: dict[str, Tensor], locator: Mapping, source: object) -> dict[str, Tensor]:
    """IIM's released weights as those of the locator with this config, and any others unchanged."""
    if not is_released(weights):
        return weights
    ours = converted(weights, locator.get("released_for"), source)
    return {LOCATOR + name: tensor for name, tensor in ours.items()}


def check_fit(weights: Mapping[str, Any], needed: Mapping[str, Tensor], source: object) -> None:
    """Refuse weights unless they are finite and have just the needed names and shapes."""
    shared = [name for name in needed if name in weights]
    faults = {
        "missing": [name for name in needed if name not in weights],
        "unexpected": [name for name in weights if name not in needed],
        "of another shape": [
            name for name in shared if getattr(weights[name], "shape", None) != needed[name].shape
        ],
    }
    found = [
        f"{len(names)} {fault}, such as {names[0]}" for fault, names in faults.items() if names
    ]
    if found:
        raise InputError(f"{source}: its weights don't fit this model: {'; '.join(found)}.")
    if not all_finite(weights):
        raise InputError(f"{source}: its weights hold NaN or infinity.")


def all_finite(weights: Mapping[str, Tensor]) -> bool:
    return all(tensor.isfinite().all() for tensor in weights.values())
