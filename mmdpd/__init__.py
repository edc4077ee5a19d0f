"""Find every head in a crowd image."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mmdpd.errors import InputError
    from mmdpd.heads import Heads
    from mmdpd.runtime.locator import Locator
    from mmdpd.workflows.watch.watcher import watch

__version__ = "0.9.0"
__all__ = ["Heads", "InputError", "Locator", "watch"]

_HOMES = {
    "Heads": "heads",
    "InputError": "errors",
    "Locator": "runtime.locator",
    "watch": "workflows.watch.watcher",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `mmdpd --help` and `mmdpd score` don't wait for torch.
    if name not in _HOMES:
        raise AttributeError(f"module 'mmdpd' has no attribute {name!r}")
    return getattr(import_module(f"mmdpd.{_HOMES[name]}"), name)
