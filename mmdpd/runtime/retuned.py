"""The settings that a named model has in place of those in its file.

Each version of a weight file stays in git's history, so a file is not rewritten for a few numbers.
The model's config has the same ones. When a file is next written, its entry here goes.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

from mmdpd.pipeline.calibration import Calibration
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.runtime.names import model_name

_SETTINGS: dict[str | Path, dict[str, Any]] = {
    "general": dict(calibration=Calibration(1.24, 0.37, 2.14, -1.14, blurred_extent=22)),
    "large": dict(calibration=Calibration(1.28, 0.32, 2.56, -1.38, blurred_extent=22)),
}


def retuned(stored: Pipeline, model: str | Path | None) -> Pipeline:
    """The pipeline of a model that is given by its name or its path, or else of the default."""
    return replace(stored, **_SETTINGS.get(model or model_name(None), {}))
