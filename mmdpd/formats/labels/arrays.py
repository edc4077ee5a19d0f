"""Arrays with a row a head, in NumPy and MATLAB files.

ShanghaiTech and UCF-QNRF have a MATLAB file an image, and Mall has one for every frame.
"""

from io import BytesIO
from typing import Any

import numpy as np

from mmdpd.formats.labels.annotation import Annotation, Frame
from mmdpd.formats.labels.columns import LAYOUTS
from mmdpd.formats.labels.source import Source
from mmdpd.formats.text import BadValue

_MOST_COLUMNS = 6  # A wider array is a map, or lies on its side.


def read_npy(source: Source, layout: str | None = None) -> list[Annotation]:
    try:
        array = np.lib.format.read_array(BytesIO(source.data), allow_pickle=False)
    except Exception as error:  # A damaged header raises whatever its parser meets.
        message = "not a whole NumPy array of numbers. Save it with `np.save(path, points_xy)`."
        raise BadValue(message) from error
    return [_annotation(Annotation(source.path), array, layout)]


def read_mat(source: Source, layout: str | None = None) -> list[Annotation]:
    variables = _variables(source)
    if "frame" in variables and variables["frame"].dtype.kind in "OV":
        return [
            _annotation(_stored(source, f"seq_{number:06}"), _first_array(frame), layout)
            for number, frame in enumerate(variables["frame"].ravel(), 1)
        ]
    for name in ("annPoints", "image_info"):
        if name in variables:
            return [_annotation(_stored(source), _first_array(variables[name]), layout)]
    arrays = [a for a in variables.values() if a.size != 1 and a.dtype.kind in "iuf"]
    if len(arrays) != 1:
        raise BadValue(
            f"holds {len(arrays)} arrays of numbers, not one. Save the points as `annPoints`."
        )
    return [_annotation(_stored(source), arrays[0], layout)]


def _variables(source: Source) -> dict[str, Any]:
    from scipy.io import loadmat  # Slow to import, and only this format needs it.

    try:
        loaded = loadmat(BytesIO(source.data))
    except Exception as error:  # SciPy raises a dozen kinds for a damaged file.
        raise BadValue("not a readable MATLAB file. Save it again with `save -v7`.") from error
    return {name: value for name, value in loaded.items() if isinstance(value, np.ndarray)}


def _first_array(value: np.ndarray) -> np.ndarray:
    """The first array of numbers in nested cells and structs."""
    while value.dtype.kind in "OV" and value.size:
        value = value.flat[0][0] if value.dtype.names else value.flat[0]
    return value


def _stored(source: Source, image: str | None = None) -> Annotation:
    return Annotation(source.path, image, frame=Frame.STORED)


def _annotation(annotation: Annotation, array: np.ndarray, layout: str | None) -> Annotation:
    if not array.size:
        return annotation
    array = np.atleast_2d(array)
    shape, columns = "×".join(map(str, array.shape)), array.shape[1]
    needed = LAYOUTS[layout or "points"].numbers
    if array.dtype.kind not in "iuf" or array.ndim > 2 or not needed <= columns <= _MOST_COLUMNS:
        raise BadValue(f"its {shape} array isn't N×{needed} numbers. Save a row a head.")
    if layout is None and columns > 2:
        boxes = ", or xyxy, xywh or cxcywh for boxes" if columns >= 4 else ""
        raise BadValue(
            f"its {shape} array isn't N×2. If a row is a head, say what it starts with: "
            f"--format points{boxes}."
        )
    if not np.isfinite(array := array[:, :needed]).all():
        raise BadValue("holds a number that isn't finite. Remove its row.")
    if needed == 2:
        annotation.add_points(array)
    else:
        for row in array.tolist():
            annotation.add(LAYOUTS[str(layout)].shape(*row))
    return annotation
