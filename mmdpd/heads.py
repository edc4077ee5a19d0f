"""The one type for labels and predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

_ROW_SHAPES = {"points": (2,), "sizes": (2,), "radii": (2,), "levels": (), "scores": ()}


@dataclass(frozen=True, eq=False)
class Heads:
    """The heads of one image, a row a head. NaN marks a value that only other heads have.

    Attributes:
        points: (N, 2) centres, as x and y in pixels.
        sizes: (N, 2) widths and heights in pixels.
        radii: (N, 2) small and large match radii in pixels.
        levels: (N,) size levels, 0 to 5.
        scores: (N,) confidences, 0 to 1.
    """

    points: np.ndarray
    sizes: np.ndarray | None = None
    radii: np.ndarray | None = None
    levels: np.ndarray | None = None
    scores: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name, column in self._columns().items():
            array = np.asarray(column, np.float64).reshape(-1, *_ROW_SHAPES[name])
            object.__setattr__(self, name, array)
            if len(array) != len(self.points):
                raise ValueError(f"{len(self.points)} points but {len(array)} {name}")

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty((0, 2)))

    @classmethod
    def from_boxes(cls, boxes_xyxy: ArrayLike) -> Self:
        """Heads at the boxes' centres, with NWPU-Crowd's match radii and size levels."""
        corners = np.asarray(boxes_xyxy, np.float64).reshape(-1, 2, 2)
        return cls.from_sizes(corners.mean(1), np.abs(corners[:, 1] - corners[:, 0]))

    @classmethod
    def from_sizes(cls, points_xy: ArrayLike, sizes_wh: ArrayLike) -> Self:
        """Heads with NWPU-Crowd's match radii and size levels."""
        sizes = np.asarray(sizes_wh, np.float64).reshape(-1, 2)
        radii = np.column_stack([sizes.min(1), np.hypot(*sizes.T)]) / 2
        levels = np.floor(np.log10(sizes.prod(1).clip(1, 1e5)))
        return cls(np.asarray(points_xy), sizes, radii, levels)

    @classmethod
    def with_extents(
        cls, points_xy: np.ndarray, extents: np.ndarray, scores: np.ndarray | None = None
    ) -> Self:
        """Heads in square boxes with these diagonals."""
        return cls(points_xy, np.repeat(extents, 2) / np.sqrt(2), scores=scores)

    @classmethod
    def concatenate(cls, parts: Sequence[Heads]) -> Self:
        columns = [part._columns() for part in parts or [cls.empty()]]

        def join(name: str) -> np.ndarray:
            shape = _ROW_SHAPES[name]
            return np.concatenate(
                [c.get(name, np.full((len(c["points"]), *shape), np.nan)) for c in columns]
            )

        return cls(**{name: join(name) for name in set().union(*columns)})

    @property
    def extents(self) -> np.ndarray:
        """(N,) diagonals of the boxes: the room that each head takes."""
        return np.full(len(self), np.nan) if self.sizes is None else np.hypot(*self.sizes.T)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Any) -> Self:
        """The heads that an index, a slice or a boolean mask picks."""
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    def scoring(self, least: float) -> Self:
        """The heads whose score is at least this."""
        return self if self.scores is None else self[self.scores >= least]

    def within(self, start_xy: Any, stop_xy: Any) -> np.ndarray:
        """(N,) whether each centre is in a box, from its start up to but not at its stop."""
        along = (self.points >= start_xy) & (self.points < stop_xy)
        return along[:, 0] & along[:, 1]

    def transformed(self, affine: ArrayLike) -> Self:
        """The same heads after a 2×3 affine map of the image."""
        matrix = np.asarray(affine, np.float64)
        linear = matrix[:, :2]
        return replace(
            self,
            points=self.points @ linear.T + matrix[:, 2],
            # The axes of an ellipse, which unlike a box's corners don't grow as it turns.
            sizes=None if self.sizes is None else np.sqrt(self.sizes**2 @ linear.T**2),
            radii=None if self.radii is None else self.radii * abs(np.linalg.det(linear)) ** 0.5,
        )

    def _columns(self) -> dict[str, np.ndarray]:
        return {name: column for name, column in vars(self).items() if column is not None}


def resize_and_flip(
    before_wh: ArrayLike, after_wh: ArrayLike, flip: str | None = None
) -> np.ndarray:
    """The 2×3 map of pixel centres. `flip` is "horizontal", "vertical" or "diagonal"."""
    mirrored = np.array([flip in (axis, "diagonal") for axis in ("horizontal", "vertical")])
    zoom = np.asarray(after_wh) / np.asarray(before_wh) * np.where(mirrored, -1, 1)
    return np.column_stack([np.diag(zoom), (zoom - 1) / 2 + mirrored * np.asarray(after_wh)])
