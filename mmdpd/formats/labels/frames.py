"""Bringing an annotation's coordinates into the pixels of the upright image."""

import math
from collections.abc import Iterable

import numpy as np

from mmdpd.formats.images import ImageHeader
from mmdpd.formats.labels.annotation import Annotation, Frame
from mmdpd.formats.labels.rules import EDGE_MARGIN
from mmdpd.formats.text import Problem

# For each EXIF orientation, whether the stored x and y are mirrored before any swap of axes.
_MIRRORED = {2: (1, 0), 3: (1, 1), 4: (0, 1), 5: (0, 0), 6: (0, 1), 7: (1, 1), 8: (1, 0)}
DRAWN_ON = ("upright", "stored")
_SAY_WHICH = (
    "the image has an EXIF rotation, and the labels fit it turned or not. Add --drawn-on upright "
    "if the labelling tool showed it so, or else --drawn-on stored (in a config: drawn_on=...)."
)


def drawn_on_by_evidence(labelled: Iterable[tuple[Annotation, ImageHeader]]) -> str | None:
    """How a folder's tool treated EXIF rotation, if the images that tell all agree."""
    verdicts = {_verdict(*pair) for pair in labelled if depends_on_rotation(*pair)} - {None}
    return verdicts.pop() if len(verdicts) == 1 else None


def depends_on_rotation(annotation: Annotation, header: ImageHeader) -> bool:
    is_in_pixels = annotation.frame not in (Frame.FRACTIONS, Frame.STRETCHED)
    return is_in_pixels and header.orientation in _MIRRORED and len(annotation.shapes) > 0


def to_upright(
    annotation: Annotation, header: ImageHeader, stated: str | None, usual: str | None
) -> tuple[np.ndarray, list[Problem]]:
    """The annotation's (N, 4) shapes on the upright image.

    Args:
        stated: What the user says that labels were drawn on: one of `DRAWN_ON`.
        usual: What the folder's other labels were drawn on.
    """
    shapes, upright = annotation.shapes, np.array(header.upright_wh)
    if annotation.frame is Frame.FRACTIONS:
        return shapes * np.tile(upright, 2), []
    if annotation.frame is Frame.STRETCHED:
        return shapes * np.tile(upright / header.stored_wh, 2), []
    drawn_on: str | None = "upright"
    if depends_on_rotation(annotation, header):
        by_format = {Frame.UPRIGHT: "upright", Frame.STORED: "stored"}.get(annotation.frame)
        drawn_on = stated or _verdict(annotation, header) or by_format or usual
    problems = [] if drawn_on else [annotation.problem("rotated", _SAY_WHICH)]
    is_stored = drawn_on == "stored"
    size = header.stored_wh if is_stored else header.upright_wh
    theirs = annotation.size_wh or size
    if header.stored_wh != header.upright_wh and _same_proportions(theirs[::-1], size):
        theirs = theirs[::-1]
    if theirs != size:
        found = (
            f"states a size of {theirs[0]:g}×{theirs[1]:g}, but the image is {size[0]}×{size[1]}"
        )
        if _same_proportions(theirs, size):
            message = f"{found}: the labels are scaled to it."
            problems.append(annotation.problem("scaled", message, "warning"))
        else:
            message = f"{found}. Use the image that was labelled, or correct the size."
            problems.append(annotation.problem("wrong-size", message))
        shapes *= np.tile(np.divide(size, theirs), 2)
    if is_stored:
        shapes[:, :2] = np.where(_MIRRORED[header.orientation], size - shapes[:, :2], shapes[:, :2])
        if header.orientation >= 5:
            shapes = shapes[:, [1, 0, 3, 2]]
    return shapes, problems


def _verdict(annotation: Annotation, header: ImageHeader) -> str | None:
    """What the labels were drawn on, if their own stated size or their points tell."""
    if header.stored_wh == header.upright_wh:
        return None
    size = annotation.size_wh or header.stored_wh
    if not _same_proportions(size, header.stored_wh):
        return "upright"
    # The points come before the size: Label Studio states the stored size for upright labels.
    points = annotation.shapes[:, :2] - EDGE_MARGIN
    beyond_stored, beyond_upright = ((points > wh).any(1).sum() for wh in (size, size[::-1]))
    if beyond_stored != beyond_upright:
        return "stored" if beyond_stored < beyond_upright else "upright"
    return "stored" if annotation.size_wh else None


def _same_proportions(a_wh: tuple[float, float], b_wh: tuple[float, float]) -> bool:
    return math.isclose(a_wh[0] / a_wh[1], b_wh[0] / b_wh[1], rel_tol=0.01)
