"""The models that come with mmdpd. Wherever a model file is taken, so is one of their names."""

from pathlib import Path

from mmdpd.errors import InputError

_WEIGHTS = Path(__file__).parents[1] / "weights"
NAMED = {"shha": _WEIGHTS / "heads_r18_shha.safetensors"}
DEFAULT = "shha"


def model_path(model: str | Path | None) -> Path:
    """The file of a model that is given by its name or its path, or else of the default."""
    path = NAMED.get(str(model or DEFAULT)) or Path(model or "").expanduser()
    if not path.is_file():
        raise InputError(f"{path}: no such model file, and none of {', '.join(NAMED)}.")
    return path
