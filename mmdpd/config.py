"""Finding and reading configs, in a checkout or in an installed package."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mmengine.config import Config

from mmdpd.errors import InputError

logger = logging.getLogger(__name__)

_PACKAGE = Path(__file__).parent
# A wheel carries the configs where OpenMMLab's packages do. A checkout has them at its top.
CONFIGS = next(p for p in (_PACKAGE / ".mim/configs", _PACKAGE.parent / "configs") if p.is_dir())
_PREFIX = "mmdpd::"
_STUDY = "study.py"
# What mmengine reads if it is there.
_OPTIONAL = {
    "auto_scale_lr",
    "cfg",
    "compile",
    "custom_hooks",
    "custom_imports",
    "find_unused_parameters",
    "work_dir",
}
_stand_in: list[Path] = []  # For the study's base, while a config is being read.
_resolve_base = Config._get_cfg_path


def _resolve_our_base(base: str, filename: str) -> tuple[str, str | None]:
    path, scope = (
        (str(find_config(base)), None)
        if base.startswith(_PREFIX)
        else _resolve_base(base, filename)
    )
    if _stand_in and Path(path).match(f"_base_/{_STUDY}"):
        return str(_stand_in.pop()), None  # Once only: it may inherit from the study's base itself.
    return path, scope


# mmengine resolves `_base_ = "package::..."` only for a fixed list of packages, and offers no hook.
Config._get_cfg_path = staticmethod(_resolve_our_base)  # type: ignore[method-assign]


def find_config(name: str) -> Path:
    """A config file, or a shipped config by its name or its path below `configs/`."""
    if Path(name).is_file():
        return Path(name)
    ending = "/" + name.removeprefix(_PREFIX).removeprefix("configs/").removesuffix(".py") + ".py"
    shipped = sorted(CONFIGS.rglob("*.py"))
    for path in shipped:
        if path.as_posix().endswith(ending):
            return path
    names = ", ".join(path.stem for path in shipped if "_base_" not in path.parts)
    raise InputError(f"{name}: no such config file. The shipped configs are {names}.")


def load_config(
    name: str, options: Mapping[str, Any] | None = None, base: str | None = None
) -> Config:
    """Read a config, and apply `--cfg-options` to it. `base` takes the place of the study's."""
    path = find_config(name)
    if base and load_config(base).get("model", {}).get("type") != "ERM":
        raise InputError(
            f"{base}: has a method of its own. --base takes plain ERM, as iim_shha is."
        )
    _stand_in[:] = [find_config(base)] if base else []
    try:
        config = Config.fromfile(path)
        if _stand_in:
            raise InputError(f"{path}: --base is for configs that inherit from {_STUDY}.")
        _override(config, options or {})
    except InputError:
        raise
    except Exception as error:  # A config is the user's program, and can raise anything.
        raise InputError(f"{path}: {type(error).__name__}: {error}") from error
    finally:
        _stand_in.clear()
    on_base = f"_on_{find_config(base).stem}" if base else ""
    config.setdefault("work_dir", f"work_dirs/{path.stem}{on_base}")
    return config


def _override(config: Config, options: Mapping[str, Any]) -> None:
    for key in options:
        if (top := key.partition(".")[0]) not in config and top not in _OPTIONAL:
            logger.warning("%s: the config has no setting %s, so this may do nothing.", key, top)
    config.merge_from_dict(dict(options))
