"""Bringing an annotation's coordinates into the pixels of the upright image."""

import math

import numpy as np

from mmdpd.formats.images import ImageHeader
from mmdpd.formats.labels.annotation import Annotation, Frame
from mmdpd.formats.text import Problem

# For each EXIF orientation, whether the stored x and y are mirrored before any swap of axes.
_MIRRORED = {2: (1, 0), 3: (1, 1), 4: (0, 1), 5: (0, 0), 6: (0, 1), 7: (1, 1), 8: (1, 0)}


def to_upright(annotation: Annotation, header: ImageHeader) -> tuple[np.ndarray, list[Problem]]:
    """The annotation's (N, 4) shapes on the upright image."""
    shapes, upright = annotation.shapes, np.array(header.upright_wh)
    if annotation.frame is Frame.FRACTIONS:
        return shapes * np.tile(upright, 2), []
    if annotation.frame is Frame.STRETCHED:
        return shapes * np.tile(upright / header.stored_wh, 2), []
    is_stored, problems = _is_on_stored_image(annotation, header)
    size = header.stored_wh if is_stored else header.upright_wh
    stated = annotation.size_wh or size
    if not is_stored and _states_stored_size(annotation, header):
        stated = stated[::-1]
    if stated != size:
        found = (
            f"states a size of {stated[0]:g}×{stated[1]:g}, but the image is {size[0]}×{size[1]}"
        )
        if _same_proportions(stated, size):
            message = f"{found}: the labels are scaled to it."
            problems.append(annotation.problem("scaled", message, "warning"))
        else:
            message = f"{found}. Use the image that was labelled, or correct the size."
            problems.append(annotation.problem("wrong-size", message))
        shapes *= np.tile(np.divide(size, stated), 2)
    if is_stored:
        shapes[:, :2] = np.where(_MIRRORED[header.orientation], size - shapes[:, :2], shapes[:, :2])
        if header.orientation >= 5:
            shapes = shapes[:, [1, 0, 3, 2]]
    return shapes, problems


def _is_on_stored_image(annotation: Annotation, header: ImageHeader) -> tuple[bool, list[Problem]]:
    """Whether the labels were drawn on an image that still had to be turned."""
    if header.orientation not in _MIRRORED:
        return False, []
    states_stored = _states_stored_size(annotation, header)
    if annotation.size_wh and header.stored_wh != header.upright_wh and not states_stored:
        return False, []
    is_stored = states_stored or annotation.frame is Frame.STORED
    # The points have the last word: Label Studio states the stored size for upright labels.
    points, size = annotation.shapes[:, :2], annotation.size_wh or header.stored_wh
    beyond_stored, beyond_turned = ((points > wh).any(1).sum() for wh in (size, size[::-1]))
    if header.orientation >= 5 and beyond_stored != beyond_turned:
        is_stored = beyond_stored < beyond_turned
    if not len(points) or annotation.frame is (Frame.STORED if is_stored else Frame.UPRIGHT):
        return is_stored, []
    message = (
        "the image has an EXIF rotation, and the labels are taken to be on the image "
        f"{'as stored' if is_stored else 'turned upright'}. Look at them with `mmdpd check --draw`."
    )
    return is_stored, [annotation.problem("rotated", message, "warning")]


def _states_stored_size(annotation: Annotation, header: ImageHeader) -> bool:
    if annotation.size_wh is None or header.stored_wh == header.upright_wh:
        return False
    return _same_proportions(annotation.size_wh, header.stored_wh)


def _same_proportions(a_wh: tuple[float, float], b_wh: tuple[float, float]) -> bool:
    return math.isclose(a_wh[0] / a_wh[1], b_wh[0] / b_wh[1], rel_tol=0.01)
