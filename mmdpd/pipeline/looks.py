"""Running the network a few times a second, and moving its heads along in the frames between."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from mmdpd.heads import Heads

LOOKS = 2.5  # A second.
_LONGEST_STEP = 0.15  # Seconds. Over a longer one, optical flow loses a walker.
# In head sizes: the window of the flow, and how near to its start the flow back must end.
_WINDOW, _ROUND_TRIP = 1.2, 0.2
_SMALLEST = 8  # Pixels. A head that is smaller, or has no size, is taken as this.


class Looks:
    """Gives the heads of each of one camera's frames, in their order.

    Args:
        locate: From an RGB frame to its heads.
        rate: How many times a second it is called, where the frames are close enough together.
    """

    def __init__(self, locate: Callable[[np.ndarray], Heads], rate: float = LOOKS) -> None:
        self.locate, self.rate = locate, rate
        self.time, self.looked_at, self.heads = -math.inf, -math.inf, Heads.empty()
        self.grey: np.ndarray = np.empty((0, 0))

    def __call__(self, time: float, image: np.ndarray) -> Heads:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        # By the clock, so that a run that goes on looks at the frames that an unbroken one would.
        if time - self.time > _LONGEST_STEP or self._turn(time) != self._turn(self.time):
            self.heads, self.looked_at = self.locate(image), time
        else:
            self.heads = carried(self.heads, self.grey, grey)
        self.time, self.grey = time, grey
        return self.heads

    def _turn(self, time: float) -> int:
        return math.floor(round(time * self.rate, 3))


def carried(heads: Heads, before: np.ndarray, after: np.ndarray) -> Heads:
    """The heads of one grey frame where Lucas-Kanade flow finds them in the next, if it does."""
    sizes = np.fmax(heads.extents / np.sqrt(2), _SMALLEST)
    # In half octaves, as one call takes one size of window.
    windows = np.rint(2 ** (np.rint(2 * np.log2(_WINDOW * sizes)) / 2)).astype(int)
    start = heads.points.astype(np.float32)
    there, back = start.copy(), start.copy()
    for window in np.unique(windows).tolist():
        rows = windows == window
        there[rows] = _flow(before, after, start[rows], window)
        back[rows] = _flow(after, before, there[rows], window)
    moved = replace(heads, points=there)
    is_followed = np.linalg.norm(back - start, axis=1) <= _ROUND_TRIP * sizes
    return moved[is_followed & moved.within(0, after.shape[::-1])]


def _flow(before: np.ndarray, after: np.ndarray, points: np.ndarray, window: int) -> np.ndarray:
    size = window, window
    return cv2.calcOpticalFlowPyrLK(before, after, points, points.copy(), winSize=size, maxLevel=2)[
        0
    ]
