"""What a label file says about one image, before it is fitted to that image."""

import math
import sys
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mmdpd.formats.text import BadValue, Problem, Severity, finite, fold
from mmdpd.heads import Heads

UNNAMED = "unnamed"


class Shape(NamedTuple):
    """A centre and a size. A point has no width or height."""

    x: float
    y: float
    width: float = 0
    height: float = 0

    @classmethod
    def point(cls, x: Any, y: Any) -> Shape:
        return cls(finite(x), finite(y))

    @classmethod
    def centred(cls, x: Any, y: Any, width: Any, height: Any) -> Shape:
        shape = cls(*map(finite, (x, y, width, height)))
        if shape.width < 0 or shape.height < 0:
            raise BadValue("a box has a negative width or height. Correct it.")
        return shape

    @classmethod
    def from_corner(cls, left: Any, top: Any, width: Any, height: Any) -> Shape:
        left, top, width, height = cls.centred(left, top, width, height)
        return cls(left + width / 2, top + height / 2, width, height)

    @classmethod
    def from_corners(cls, x1: Any, y1: Any, x2: Any, y2: Any) -> Shape:
        x1, y1, x2, y2 = map(finite, (x1, y1, x2, y2))
        return cls((x1 + x2) / 2, (y1 + y2) / 2, abs(x2 - x1), abs(y2 - y1))

    @classmethod
    def around(cls, outline_xy: Iterable[Iterable[Any]]) -> Shape:
        xs, ys = zip(*(map(finite, corner) for corner in outline_xy), strict=True)
        return cls.from_corners(min(xs), min(ys), max(xs), max(ys))

    @classmethod
    def outlined(cls, *xy: Any) -> Shape:
        """Around an outline given as x, y, x, y and so on."""
        return cls.around(zip(xy[::2], xy[1::2], strict=True))


# A line, a cuboid or the like. It is an error only if its class turns out to be a head's.
NO_HEAD = Shape(math.nan, math.nan)


class Frame(Enum):
    """What a format's coordinates are measured in. Most differ only for EXIF-rotated images."""

    UNKNOWN = auto()
    UPRIGHT = auto()
    STORED = auto()
    FRACTIONS = auto()  # of the upright image
    STRETCHED = auto()  # fractions of the upright image, times the stored size


@dataclass(eq=False)
class Annotation:
    """One image's shapes, each with its class and its line in the file (0 if it has none)."""

    file: Path
    image: str | None = None  # as the file names it
    size_wh: tuple[float, float] | None = None  # as the file states it
    frame: Frame = Frame.UNKNOWN
    line: int | None = None
    is_always_listed: bool = False  # by its tool, whether it was labelled or not
    # Packed, since a folder may hold millions of shapes.
    _shapes: array = field(default_factory=lambda: array("d"))
    lines: array = field(default_factory=lambda: array("L"))
    classes: list[str] = field(default_factory=list)

    def add(self, shape: Shape, class_name: object = None, line: int = 0) -> None:
        name = "" if class_name is None else sys.intern(fold(str(class_name)))
        self._shapes.extend(shape)
        self.lines.append(line)
        self.classes.append(name or UNNAMED)

    def add_points(self, points_xy: np.ndarray) -> None:
        self._shapes.frombytes(np.pad(points_xy.astype(np.float64), [(0, 0), (0, 2)]).tobytes())
        self.lines.extend([0] * len(points_xy))
        self.classes.extend([UNNAMED] * len(points_xy))

    def state_size(self, width: Any, height: Any) -> None:
        """Note the image's size, unless it is the blank or 0 of a tool that didn't know it."""
        if width and height:
            size = finite(width), finite(height)
            self.size_wh = size if min(size) > 0 else None

    @property
    def shapes(self) -> np.ndarray:
        """(N, 4) centres and sizes."""
        return np.array(self._shapes).reshape(-1, 4)

    @property
    def is_merely_listed(self) -> bool:
        return self.is_always_listed and not self.classes

    def problem(
        self, kind: str, message: str, severity: Severity = "error", line: int = 0
    ) -> Problem:
        return Problem(self.file, line or self.line, message, kind, severity)


def to_heads(shapes: np.ndarray) -> Heads:
    """Heads from (N, 4) centres and sizes. A box that is a mere point has no size."""
    points, sizes = shapes[:, :2].copy(), shapes[:, 2:]
    measured = (sizes > 0).any(1, keepdims=True)
    if not measured.any():
        return Heads(points)
    return Heads.from_sizes(points, np.where(measured, sizes, np.nan))
