"""From density maps to Heads: the decoders of OT-M and STEERER."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.decoders import Decoder, blobs
from mmdpd.pipeline.maps import TileMaps
from mmdpd.pipeline.neighbours import nearest
from mmdpd.pipeline.transport import points_of

_HIGHEST_THRESHOLD = 0.3  # Of a lone head's peak.
# STEERER's levels that give heads: each with the side of a block of one threshold, in its cells,
# and how far its heads must be from all those of finer levels, in pixels.
_LEVELS = ((0, 32, 0), (2, 32, 32), (3, 16, 64))


@dataclass(frozen=True)
class OTM(Decoder):
    """As many heads as the density sums to, placed by optimal transport.

    Attributes:
        cell: A finer map is summed into cells of this many pixels a side.
        epsilon: The entropy's weight, in squared cells. Heads nearer than √(2ε) can merge.
        rounds: The most times that mass is transported and the points are moved.
    """

    cell: int = 4
    epsilon: float = 1
    rounds: int = 32

    def __post_init__(self) -> None:
        if self.cell not in (1, 2, 4, 8, 16) or self.epsilon <= 0 or not 0 <= self.rounds <= 1000:
            raise InputError(
                "In test_cfg, the otm decoder needs a cell of 1, 2, 4, 8 or 16, an epsilon "
                "above 0, and at most 1000 rounds."
            )

    def __call__(self, maps: TileMaps) -> Heads:
        if maps.density is None:
            raise InputError("The otm decoder needs a head that gives a density, as DensityHead.")
        stride = maps.confidence.shape[1] // maps.density.shape[1]
        group = max(1, self.cell // stride)
        density = _blocks(maps.density, group).sum((1, 3))
        points = _in_pixels(points_of(density, self.epsilon, self.rounds), stride * group)
        x, y = np.rint(points).astype(int).clip(0, np.array(maps.confidence.shape[::-1]) - 1).T
        return Heads(points, scores=maps.confidence[y, x])


@dataclass(frozen=True)
class STEERER(Decoder):
    """The peaks of the finest level, and those of coarser ones where it has none.

    Attributes:
        share: A peak must reach this share of the highest nearby, and of a lone head's.
    """

    share: float = 0.2

    def __post_init__(self) -> None:
        if not 0 < self.share <= _HIGHEST_THRESHOLD:
            raise InputError("In test_cfg, the steerer decoder's share is above 0 and at most 0.3.")

    def __call__(self, maps: TileMaps) -> Heads:
        if maps.levels is None:
            raise InputError("The steerer decoder needs a STEERERHead.")
        heads = Heads.empty()
        for level, block, apart in _LEVELS:
            stride = 2**level
            peaks = self._peaks(maps.levels[level, ::stride, ::stride], block)
            scores = np.asarray(peaks.scores).clip(0, 1)
            found = Heads(_in_pixels(peaks.points, stride), scores=scores)
            is_new = (nearest(found.points, heads.points)[0] > apart).all(1)
            heads = Heads.concatenate([heads, found[is_new]])
        return heads

    def _peaks(self, heights: np.ndarray, block: int) -> Heads:
        highest = _blocks(heights, block).max((1, 3)).repeat(block, 0).repeat(block, 1)
        threshold = (self.share * highest).clip(self.share, _HIGHEST_THRESHOLD)
        is_peak = heights >= cv2.dilate(heights, np.ones((3, 3), np.uint8))
        is_peak &= heights >= threshold[: heights.shape[0], : heights.shape[1]]
        return blobs(is_peak, heights, connectivity=8)[0]  # A flat top is one peak.


def _blocks(values: np.ndarray, side: int) -> np.ndarray:
    """A map padded with zeros, of shape (rows, side, columns, side)."""
    padded = np.pad(values, [(0, -length % side) for length in values.shape])
    return padded.reshape(len(padded) // side, side, -1, side)


def _in_pixels(cells_xy: np.ndarray, stride: int) -> np.ndarray:
    return (cells_xy + 0.5) * stride - 0.5
