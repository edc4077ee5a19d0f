"""What is counted in a camera's view: its zones, its lines and the areas to ignore."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from mmdpd.errors import InputError

_PROPORTIONS_TOLERANCE = 0.01  # Some encoders pad 1080 rows to 1088.


@dataclass(frozen=True, eq=False)
class Zone:
    """An area whose people are counted.

    Attributes:
        polygon: (N, 2) corners.
        capacity: The most people that raise no alert.
        alert_after: The seconds over capacity before an alert, and within it before that clears.
    """

    polygon: np.ndarray
    capacity: int | None = None
    alert_after: float = 5


@dataclass(frozen=True, eq=False)
class Camera:
    """Shapes in the pixels of a frame of `size_wh`. A line is its two ends, of shape (2, 2)."""

    size_wh: tuple[int, int]
    zones: dict[str, Zone] = field(default_factory=dict)
    lines: dict[str, np.ndarray] = field(default_factory=dict)
    ignore: list[np.ndarray] = field(default_factory=list)
    name: str = "The camera file"

    def scaled_to(self, size_wh: tuple[int, int]) -> Self:
        """The same shapes on a frame of another size, which must have the same proportions."""
        if not same_proportions(self.size_wh, size_wh):
            raise InputError(
                "{}: drawn for {}×{}, but the frames are {}×{}, which has other proportions. "
                "Draw it on a frame from this source.".format(self.name, *self.size_wh, *size_wh)
            )
        zoom = np.divide(size_wh, self.size_wh)
        return replace(
            self,
            size_wh=size_wh,
            zones={name: replace(z, polygon=z.polygon * zoom) for name, z in self.zones.items()},
            lines={name: ends * zoom for name, ends in self.lines.items()},
            ignore=[polygon * zoom for polygon in self.ignore],
        )

    def document(self) -> dict[str, Any]:
        """As a camera file states it."""
        return {
            "size": list(self.size_wh),
            "zones": {n: {**vars(z), "polygon": z.polygon.tolist()} for n, z in self.zones.items()},
            "lines": {name: ends.tolist() for name, ends in self.lines.items()},
            "ignore": [polygon.tolist() for polygon in self.ignore],
        }


def inward(ends: np.ndarray) -> np.ndarray:
    """The unit vector of a line's "in": to the right, looking from its first end to its second."""
    dx, dy = ends[1] - ends[0]
    return np.array([-dy, dx]) / np.hypot(dx, dy)


def same_proportions(first_wh: tuple[int, int], second_wh: tuple[int, int]) -> bool:
    across, down = np.divide(first_wh, second_wh)
    return bool(abs(across / down - 1) <= _PROPORTIONS_TOLERANCE)
