"""The rule for heads outside the image and duplicates, and the signs of misread coordinates."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from mmdpd.formats.labels.annotation import Annotation, to_heads
from mmdpd.formats.text import Problem, Severity
from mmdpd.heads import Heads

EDGE_MARGIN = 2  # px: rounding, and coordinates that count from 1
_STRAY_SHARE = 0.1  # More of an image's heads than this outside it are no slip of the hand.
_TALLEST = 2.05  # A head's height, in widths.
_FEW_BOXES = 10


def apply_rules(
    annotation: Annotation, shapes: np.ndarray, size_wh: tuple[int, int], classes: Collection[str]
) -> tuple[Heads, list[Problem]]:
    """The heads among an annotation's upright shapes that lie in the image, each once."""
    rows = np.flatnonzero([name in classes for name in annotation.classes])
    points = shapes[:, :2]
    problems = []

    def note(kind: str, at: np.ndarray, message: str, severity: Severity = "warning") -> None:
        if len(at):
            message = f"{_describe(annotation, at)} {message}"
            problems.append(annotation.problem(kind, message, severity, annotation.lines[at[0]]))

    unplaced = np.isnan(points[rows, 0])
    message = "drawn as a line or another shape that marks no one head. Use points or boxes."
    note("shape", rows[unplaced], message, "error")
    rows = rows[~unplaced]

    is_blank = _are_placeholders(annotation.shapes[rows])
    note("placeholder", rows[is_blank], "at 0, 0 or -1, -1, which stands for none: left out.")
    rows = rows[~is_blank]

    outside = _outside(points[rows], size_wh)
    image = f"the {size_wh[0]}×{size_wh[1]} image"
    if _look_normalised(points[rows]):
        message = "between 0 and 1, so probably normalised. Multiply by the image's size."
        note("normalised", rows, message, "error")
        return Heads.empty(), problems
    many = outside.sum() > _STRAY_SHARE * len(rows)
    if many and not _outside(points[rows, ::-1], size_wh).any():
        message = f"outside {image}, and x and y are probably swapped. Swap them back."
        note("swapped", rows[outside], message, "error")
    elif many and (outside.sum() > 2 or outside.all()):
        message = f"outside {image}, of {len(rows):,}. Check that these are this image's labels."
        note("misplaced", rows[outside], message, "error")
    else:
        note("outside", rows[outside], f"outside {image}: left out.")
    rows = rows[~outside]

    _, firsts = np.unique(points[rows, 0] + 1j * points[rows, 1], return_index=True)
    note("duplicate", np.delete(rows, firsts), "on the very spot of an earlier one: left out.")
    kept = shapes[rows[np.sort(firsts)]]
    # Just short of the far edges, so that a point's pixel is always in the image.
    kept[:, :2] = kept[:, :2].clip(0, np.subtract(size_wh, 0.01))
    return to_heads(kept), problems


def report_bodies(file: Path, heads: Sequence[Heads]) -> list[Problem]:
    """An error if most of a set's boxes are too tall for heads, as those of whole people are."""
    sizes = np.concatenate([np.empty((0, 2)), *(h.sizes for h in heads if h.sizes is not None)])
    if len(sizes) < _FEW_BOXES or np.mean(sizes[:, 1] > _TALLEST * sizes[:, 0]) <= 0.5:
        return []
    message = (
        "most boxes are over twice as tall as wide, so they are probably whole people. Label the "
        "heads or, if these are heads, call their class `head` or add --classes '*'."
    )
    return [Problem(file, None, message, "bodies")]


def _are_placeholders(shapes: np.ndarray) -> np.ndarray:
    return (shapes == 0).all(1) | (shapes == (-1, -1, 0, 0)).all(1)


def _outside(points: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
    beyond: np.ndarray = (points < -EDGE_MARGIN) | (points > np.add(size_wh, EDGE_MARGIN))
    return beyond[:, 0] | beyond[:, 1]


def _look_normalised(points: np.ndarray) -> bool:
    return bool((np.abs(points) <= 1.1).all() and (points % 1).any())


def _describe(annotation: Annotation, rows: np.ndarray) -> str:
    """Some heads by their lines or, in a file without lines, by their stated centres."""
    shown = rows[:5]
    if annotation.lines[rows[0]]:
        places = [f"line {annotation.lines[row]}" for row in shown]
    else:
        centres = annotation.shapes[shown, :2]
        places = ["a shape" if np.isnan(x) else f"x={x:g} y={y:g}" for x, y in centres]
    owner = f" of {annotation.image}" if annotation.image else ""
    listed = ", ".join(places + ["..."] * (len(rows) > len(shown)))
    return f"{len(rows):,} head{'s' * (len(rows) > 1)}{owner} ({listed})"
