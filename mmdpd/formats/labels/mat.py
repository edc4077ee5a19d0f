"""MATLAB files of points: ShanghaiTech's and UCF-QNRF's for an image, Mall's for every frame."""

from io import BytesIO
from typing import Any

import numpy as np

from mmdpd.formats.labels.annotation import Annotation, Frame
from mmdpd.formats.labels.source import Source


def read(source: Source) -> list[Annotation]:
    variables = _load(source)
    if "annPoints" in variables:
        return [_annotation(source, variables["annPoints"])]
    if "image_info" in variables:
        return [_annotation(source, _first_array(variables["image_info"]))]
    if "frame" in variables:
        return [
            _annotation(source, _first_array(frame), f"seq_{number:06}")
            for number, frame in enumerate(variables["frame"].ravel(), 1)
        ]
    raise ValueError("has no `annPoints`, `image_info` or `frame`. Save the points as `annPoints`.")


def _load(source: Source) -> dict[str, Any]:
    from scipy.io import loadmat  # Slow to import, and only this format needs it.

    try:
        return loadmat(BytesIO(source.data), variable_names=["annPoints", "image_info", "frame"])
    except Exception as error:  # SciPy raises a dozen kinds for a damaged file.
        message = f"not a readable MATLAB file ({error}). Save it again with `save -v7`."
        raise ValueError(message) from error


def _first_array(value: np.ndarray) -> np.ndarray:
    """The first array of numbers in nested cells and structs."""
    while value.dtype.kind in "OV" and value.size:
        value = value.flat[0][0] if value.dtype.names else value.flat[0]
    return value


def _annotation(source: Source, points: np.ndarray, image: str | None = None) -> Annotation:
    annotation = Annotation(source.path, image, frame=Frame.STORED)
    if points.size:
        if points.shape[1:] != (2,) or not np.isfinite(points).all():
            raise ValueError(f"its {points.shape} array isn't N×2 finite x and y. Correct it.")
        annotation.add_points(points)
    return annotation
