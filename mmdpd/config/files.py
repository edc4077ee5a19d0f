"""Where config files are, in a checkout or in an installed package, and what they inherit."""

import ast
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from tempfile import mkdtemp

from mmengine.config.utils import MODULE2PACKAGE

from mmdpd.errors import InputError

# `_base_ = "mmdpd::..."` now leads to mmdpd/.mim/configs, as it does for OpenMMLab's packages.
MODULE2PACKAGE["mmdpd"] = "mmdpd"
_PREFIX = "mmdpd::"

_PACKAGE = Path(__file__).parents[1]
CONFIGS = next(
    path.resolve()
    for path in (_PACKAGE / ".mim/configs", _PACKAGE.parent / "configs")
    if path.is_dir()
)
_STUDIES = (CONFIGS / "_base_/study_paper.py", CONFIGS / "_base_/study.py")


def find_config(name: str) -> Path:
    """A config file, or a shipped config by its name or its path below `configs/`."""
    if Path(name).suffix in (".pth", ".safetensors"):
        raise InputError(f"{name}: is no config. Give the config first, and then the checkpoint.")
    if Path(name).is_file():
        return Path(name)
    ending = "/" + name.removeprefix(_PREFIX).removeprefix("configs/").removesuffix(".py") + ".py"
    shipped = sorted(CONFIGS.rglob("*.py"))
    for path in shipped:
        if path.as_posix().endswith(ending):
            return path
    near = " or ".join(get_close_matches(Path(name).stem, {path.stem for path in shipped}))
    advice = f"Did you mean {near}?" if near else f"The shipped ones are in {CONFIGS}."
    raise InputError(f"{name}: no such config file. {advice}")


def shipped_ancestors(path: Path) -> Iterator[Path]:
    """The nearest shipped configs that give a config its data."""
    if not path.resolve().is_relative_to(CONFIGS):
        for parent in _parents(path):
            yield from shipped_ancestors(parent)
    elif path.parent.name not in ("models", "schedules") and path.stem != "default_runtime":
        yield path


def on_base(path: Path, base: Path, copies: str) -> Path | None:
    """A copy of a config that inherits from `base` where it did from the study's, if it did."""
    if path.resolve() in _STUDIES:
        return base
    parents = _parents(path)
    moved = [on_base(parent, base, copies) for parent in parents]
    if not any(moved):
        return None
    names = [str(new or old) for new, old in zip(moved, parents, strict=True)]
    code = ast.parse(path.read_bytes())
    _base_lines(code)[0].value = ast.parse(repr(names), mode="eval").body
    copy = Path(mkdtemp(dir=copies), path.name)
    copy.write_text(ast.unparse(code), "utf-8")
    return copy


def _parents(path: Path) -> list[Path]:
    lines = _base_lines(ast.parse(path.read_bytes())) if path.suffix == ".py" else []
    # As mmengine has it, `_base_` can be any expression without variables.
    names = eval(ast.unparse(lines[0].value), {}) if lines else []
    return [
        find_config(name) if name.startswith(_PREFIX) else (path.parent / name).resolve()
        for name in ([names] if isinstance(names, str) else names)
        if name.startswith(_PREFIX) or "::" not in name
    ]


def _base_lines(code: ast.Module) -> list[ast.Assign]:
    assignments = (line for line in code.body if isinstance(line, ast.Assign))
    return [line for line in assignments if ast.unparse(line.targets[0]) == "_base_"]
