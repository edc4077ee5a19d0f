"""The models that come with mmdpd. Wherever a model file is taken, so is one of their names."""

from pathlib import Path

from mmdpd.errors import InputError

_WEIGHTS = Path(__file__).parents[1] / "weights"
NAMED = {
    "general": _WEIGHTS / "general.safetensors",
    "large": _WEIGHTS / "large.safetensors",
    "shha": _WEIGHTS / "heads_r18_shha.safetensors",
}
DEFAULT = "general"


def model_name(model: str | Path | None) -> str:
    """What results call a model: its name, or its file's."""
    return Path(model or DEFAULT).name


def model_path(model: str | Path | None) -> Path:
    """The file of a model that is given by its name or its path, or else of the default."""
    given = model or DEFAULT
    path = NAMED[given] if isinstance(given, str) and given in NAMED else Path(given).expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such model file, and none of {', '.join(NAMED)}.")
    return path


def bundled_graph(model: str | Path | None) -> Path | None:
    """The 8-bit ONNX form of a named model, if it has one. `tools/bundle.py` makes it."""
    name = model or DEFAULT
    graph = _WEIGHTS / f"{name}.onnx" if isinstance(name, str) and name in NAMED else None
    return graph if graph and graph.exists() else None
