"""From maps to Heads."""

from collections.abc import Callable

import cv2
import numpy as np

from mmdpd.heads import Heads
from mmdpd.pipeline.maps import TileMaps

_MIN_AREA = 3
_SMOOTHING = 1.5  # Sigma, in pixels.
# Peaks this weak are no heads, but still count towards a head that another scale sees.
_FAINTEST_PEAK = 0.05


def components(maps: TileMaps) -> Heads:
    """IIM's decoder: centroids of the 4-connected blobs over the threshold, of 3 pixels or more."""
    blobs, areas = _blobs(maps.confidence >= maps.threshold, maps.confidence, connectivity=4)
    return blobs[areas >= _MIN_AREA]


def peaks(maps: TileMaps) -> Heads:
    """Local maxima of the smoothed confidence, which part the heads that one blob would merge."""
    smooth = cv2.GaussianBlur(maps.confidence, (9, 9), _SMOOTHING)
    is_peak = (smooth >= cv2.dilate(smooth, np.ones((5, 5), np.uint8))) & (smooth > _FAINTEST_PEAK)
    # A saturated blob is flat on top: that is one peak.
    centroids = _blobs(is_peak, smooth, connectivity=8)[0].points
    x, y = np.rint(centroids).astype(int).T
    if maps.extent is None:
        return Heads(centroids, scores=smooth[y, x])
    stride = smooth.shape[1] // maps.extent.shape[1]
    return Heads.with_extents(centroids, maps.extent[y // stride, x // stride], smooth[y, x])


def split(maps: TileMaps) -> Heads:
    """The peaks inside the blobs: the threshold says where heads are, and the peaks how many."""
    heads = peaks(maps)
    x, y = np.rint(heads.points).astype(int).T
    return heads[maps.confidence[y, x] >= maps.threshold[y, x]]


def _blobs(binary: np.ndarray, values: np.ndarray, connectivity: int) -> tuple[Heads, np.ndarray]:
    """Each blob's centroid, scored by its mean value, and its area."""
    # OpenCV's own statistics visit every pixel, and take ten times as long.
    _, labels = cv2.connectedComponents(binary.view(np.uint8), connectivity=connectivity)
    y, x = np.divmod(np.flatnonzero(binary), binary.shape[1])
    blob = labels[y, x] - 1
    areas = np.bincount(blob)
    *centroids, means = (np.bincount(blob, each) / areas for each in (x, y, values[y, x]))
    return Heads(np.column_stack(centroids), scores=means), areas


DECODERS: dict[str, Callable[[TileMaps], Heads]] = {
    decoder.__name__: decoder for decoder in (components, split, peaks)
}
