"""The automatic scale: look at every octave, and trust each for the heads that suit it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.decoders import peaks
from mmdpd.pipeline.maps import Forward
from mmdpd.pipeline.pairing import pair_up
from mmdpd.pipeline.tiles import TileGrid


@dataclass(frozen=True)
class Pyramid:
    """Finds heads of any size, with a network that estimates their extent.

    Attributes:
        best_extent: The extent, in the network's pixels, at which it sees a head best.
        spread: How fast trust in a scale falls away from that: a deviation, in log extent.
        small_extent: Heads under this, in the image's pixels, make faint peaks at every scale.
            Their scores are raised in proportion.
        hint_score: A tile is looked at enlarged only if a small head in it scores this much.
    """

    best_extent: float = 40
    spread: float = 0.5
    small_extent: float = 14
    hint_score: float = 0.15

    def locate(self, image: np.ndarray, forward: Forward, tile: int) -> Heads:
        """Every candidate head, however weak, with its score and estimated size."""
        scales = [1.0]
        while max(image.shape[:2]) * scales[-1] > 5 * self.best_extent:
            scales.append(scales[-1] / 2)
        grids = [TileGrid(image, scale, tile) for scale in scales]
        levels = [grid.locate(forward, peaks, grid.cells()) for grid in grids]

        # Enlarging costs three times as much as all the rest.
        enlarged, native = TileGrid(image, 2, tile), levels[0]
        hints = native[(_scores(native) >= self.hint_score) & (native.extents < self.best_extent)]
        cells = set(enlarged.cells_of(hints.points))
        sightings = _group([enlarged.locate(forward, peaks, sorted(cells)), *levels])

        looked = np.ones(sightings.shape[:2], bool)
        looked[:, 0] = [cell in cells for cell in enlarged.cells_of(_mean(sightings)[:, :2])]
        return _drop_echoes(self._fuse(sightings, np.array([2, *scales]), looked))

    def best_scale(self, heads: Heads) -> float:
        """The octave that suits the median head."""
        if not len(heads):
            return 1
        return min(2, 2.0 ** round(np.log2(self.best_extent / np.median(heads.extents))))

    def boost(self, extents: np.ndarray) -> np.ndarray:
        """The factor by which the scores of heads of these extents are raised."""
        return (self.small_extent / extents).clip(1)

    def _fuse(self, sightings: np.ndarray, scales: np.ndarray, looked: np.ndarray) -> Heads:
        """A head's score is the mean over the scales that looked, weighted by trust."""
        log_extents = _mean(sightings)[:, 2]
        misfit = (log_extents[:, None] + np.log(scales / self.best_extent)) / self.spread
        trust = np.exp(-(misfit**2) / 2).clip(1e-30) * (looked | (sightings[..., 3] > 0))
        trusted = sightings.copy()
        trusted[..., 3] *= trust / trust.sum(1, keepdims=True)
        extents = np.exp(log_extents)
        scores = trusted[..., 3].sum(1) * self.boost(extents)
        return Heads.with_extents(_mean(trusted)[:, :2], extents, scores.clip(max=1))


def _group(levels: list[Heads]) -> np.ndarray:
    """Each head's x, y, log extent and score at each level: (N, levels, 4), zero where unseen."""
    sightings = np.zeros((0, len(levels), 4))
    for level, heads in enumerate(levels):
        extents = heads.extents
        if np.isnan(extents).any():
            raise InputError('The scale "auto" needs a head with predict_extent=True.')
        rows = pair_up(heads.points, _mean(sightings)[:, :2], extents / 2)
        unknown = int(np.sum(rows < 0))
        rows[rows < 0] = len(sightings) + np.arange(unknown)
        sightings = np.pad(sightings, [(0, unknown), (0, 0), (0, 0)])
        sightings[rows, level] = np.column_stack([heads.points, np.log(extents), _scores(heads)])
    return sightings


def _mean(sightings: np.ndarray) -> np.ndarray:
    """x, y and log extent, averaged over the levels by score."""
    return (sightings[..., :3] * sightings[..., 3:]).sum(1) / sightings[..., 3:].sum(1)


def _drop_echoes(heads: Heads) -> Heads:
    """Drop what lies on a stronger head: a large head can have several peaks."""
    if len(heads) < 2:
        return heads
    distances, nearby = KDTree(heads.points).query(heads.points, min(5, len(heads)))
    rank = _scores(heads).argsort().argsort()
    is_echo = (distances < 0.3 * heads.extents[nearby]) & (rank[nearby] > rank[:, None])
    return heads[~is_echo.any(1)]


def _scores(heads: Heads) -> np.ndarray:
    return np.empty(0) if heads.scores is None else heads.scores
