"""Whether much time has passed between frames of one view: by their clock, or by their crowds."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from mmdpd.heads import Heads

_LONG_SECONDS = 600
_LONG_CROWDS = 40  # People take seconds to make a new crowd, so this is minutes at the least.
_NEAR = 3  # Head sizes. Whoever is this near to where someone was has hardly moved.
# The shares of a crowd that have moved, if it is a new one: from the last, and from each earlier
# one, lest a short clip's frames pass for a long one's by being out of order.
_FROM_LAST, _FROM_ANY = 0.6, 0.4
_MOST_CELLS = 200  # Along a side.


class Moment(NamedTuple):
    """When a frame was taken. Only the seconds of one clock can be compared."""

    clock: Hashable
    seconds: float


class Timeline:
    """The frames of one view, in their order, with the heads in each that do move."""

    def __init__(self, moments: Sequence[Moment | None], movers: Sequence[Heads]) -> None:
        self.moments, self.crowds = moments, _count_crowds(movers)

    def is_long(self, frames: np.ndarray) -> bool:
        """Whether the frames with these ascending indices span a long time."""
        moments = [moment for frame in frames if (moment := self.moments[frame])]
        for clock in {moment.clock for moment in moments}:
            seconds = [moment.seconds for moment in moments if moment.clock == clock]
            is_long = max(seconds) - min(seconds) >= _LONG_SECONDS
            if is_long or len(seconds) == len(frames):
                return is_long
        return bool(self.crowds[frames[-1]] - self.crowds[frames[0]] >= _LONG_CROWDS)


def _count_crowds(movers: Sequence[Heads]) -> np.ndarray:
    """For each frame, how many different crowds there have been so far."""
    everyone = Heads.concatenate(movers)
    if not len(everyone):
        return np.zeros(len(movers))
    size, corner = np.median(everyone.extents), everyone.points.max(0).clip(1)
    cell = max(size, corner.max() / _MOST_CELLS)
    # Blurred and scaled so that a head which has no near counterpart adds 1 to a squared distance.
    sigma = _NEAR * size / cell / np.sqrt(2)
    edges = [np.arange(-3 * sigma * cell, end + (3 * sigma + 1) * cell, cell) for end in corner]
    layouts = [
        gaussian_filter(np.histogramdd(heads.points, edges)[0], sigma).ravel()
        * (2 * sigma * np.sqrt(np.pi))
        for heads in movers
    ]
    crowds, counts = [0], []
    for frame, layout in enumerate(layouts):
        moved = [
            np.sum((layout - layouts[old]) ** 2) / max(len(movers[frame]) + len(movers[old]), 1)
            for old in crowds
        ]
        if moved[-1] > _FROM_LAST and min(moved) > _FROM_ANY:
            crowds.append(frame)
        counts.append(len(crowds))
    return np.array(counts)
