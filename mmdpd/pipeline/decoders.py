"""From maps to Heads."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import cv2
import numpy as np

from mmdpd.heads import Heads
from mmdpd.pipeline.maps import TileMaps

DECODERS: dict[str, type[Decoder]] = {}


@dataclass(frozen=True)
class Decoder:
    """A subclass is a frozen dataclass of its settings. Configs name it in lower case.

    Attributes:
        gives_candidates: It gives faint candidates too, and leaves the choice to `min_score`.
    """

    gives_candidates: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        DECODERS[cls.__name__.lower()] = cls

    def __call__(self, maps: TileMaps) -> Heads:
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        return dict(type=type(self).__name__.lower(), **asdict(self))


@dataclass(frozen=True)
class Components(Decoder):
    """IIM's: the centroids of the 4-connected blobs over the threshold, of `min_area` pixels."""

    min_area: int = 3

    def __call__(self, maps: TileMaps) -> Heads:
        found, areas = blobs(maps.confidence >= maps.threshold, maps.confidence, connectivity=4)
        return found[areas >= self.min_area]


@dataclass(frozen=True)
class Peaks(Decoder):
    """Local maxima of the smoothed confidence, which part the heads that one blob would merge.

    Attributes:
        smoothing: A Gaussian's deviation, in pixels.
        window: The side of the square in which a peak is the highest.
        faintest: Weaker peaks don't even count towards a head that another scale sees.
    """

    gives_candidates: ClassVar[bool] = True
    smoothing: float = 1.5
    window: int = 5
    faintest: float = 0.05

    def __call__(self, maps: TileMaps) -> Heads:
        side = 2 * round(2.5 * self.smoothing) + 1
        smooth = cv2.GaussianBlur(maps.confidence, (side, side), self.smoothing)
        highest = cv2.dilate(smooth, np.ones((self.window, self.window), np.uint8))
        is_peak = (smooth >= highest) & (smooth > self.faintest)
        # A saturated blob is flat on top: that is one peak.
        centroids = blobs(is_peak, smooth, connectivity=8)[0].points
        x, y = np.rint(centroids).astype(int).T
        if maps.extent is None:
            return Heads(centroids, scores=smooth[y, x])
        stride = smooth.shape[1] // maps.extent.shape[1]
        return Heads.with_extents(centroids, maps.extent[y // stride, x // stride], smooth[y, x])


@dataclass(frozen=True)
class Split(Peaks):
    """The peaks inside the blobs: the threshold says where heads are, and the peaks how many."""

    gives_candidates: ClassVar[bool] = False

    def __call__(self, maps: TileMaps) -> Heads:
        heads = super().__call__(maps)
        x, y = np.rint(heads.points).astype(int).T
        return heads[maps.confidence[y, x] >= maps.threshold[y, x]]


def blobs(binary: np.ndarray, values: np.ndarray, connectivity: int) -> tuple[Heads, np.ndarray]:
    """Each blob's centroid, scored by its mean value, and its area."""
    # OpenCV's own statistics visit every pixel, and take ten times as long.
    _, labels = cv2.connectedComponents(binary.view(np.uint8), connectivity=connectivity)
    y, x = np.divmod(np.flatnonzero(binary), binary.shape[1])
    blob = labels[y, x] - 1
    areas = np.bincount(blob)
    *centroids, means = (np.bincount(blob, each) / areas for each in (x, y, values[y, x]))
    return Heads(np.column_stack(centroids), scores=means), areas
