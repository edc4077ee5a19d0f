"""The settings that every kind of model file carries, as JSON among its metadata."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmdpd.errors import InputError
from mmdpd.pipeline.pipeline import Pipeline

FORMAT_VERSION = 3


def is_onnx(path: str | Path | None) -> bool:
    return Path(path or "").suffix.lower() == ".onnx"


def to_metadata(pipeline: Pipeline, **more: Any) -> dict[str, str]:
    settings = dict(version=FORMAT_VERSION, **more, pipeline=pipeline.settings())
    return {"mmdpd": json.dumps(settings)}


def from_metadata(metadata: Mapping[str, str] | None) -> dict[str, Any]:
    """The settings, with the `pipeline` built."""
    settings = json.loads((metadata or {})["mmdpd"])
    if settings["version"] > FORMAT_VERSION:
        raise InputError("Written by a newer mmdpd. Upgrade to read it.")
    if settings["version"] == 1:  # It had a rule that raised small heads' scores.
        settings["pipeline"].get("pyramid", {}).pop("small_extent", None)
    return {**settings, "pipeline": Pipeline(**settings["pipeline"])}


@contextmanager
def reading(path: Path, *faults: type[Exception]) -> Iterator[None]:
    """Name the model file in whatever is wrong with it. `faults` are its library's errors."""
    faults += (AttributeError, LookupError, TypeError, ValueError)
    try:
        yield
    except PermissionError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except faults as error:
        raise InputError(
            f"{path}: damaged, or not an mmdpd model file. Make one from a checkpoint with "
            "`mmdpd export CONFIG CHECKPOINT --out FILE`."
        ) from error
