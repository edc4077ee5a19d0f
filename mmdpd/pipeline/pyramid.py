"""The automatic scale: look at every octave, and trust each for the heads that suit it."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.crowd import rescore_in_crowd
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
        hint_score: The image is looked at enlarged only around small heads that score this much.
        small_image: Up to this many pixels, an image is cheap enough for the half octaves too.
        small_extent: In a crowd, heads under this, in the image's pixels, get their scores raised.
        largest_level: An image is not enlarged beyond this many pixels.
    """

    best_extent: float = 44
    spread: float = 0.75
    hint_score: float = 0.1
    small_image: float = 400_000
    small_extent: float = 13
    largest_level: float = 1e12

    def locate(self, image: np.ndarray, forward: Forward, tile: int) -> Heads:
        """Every candidate head, however weak, with its score and estimated size."""
        grids = [TileGrid(image, scale, tile) for scale in self._scales(*image.shape[:2])]
        levels = {g.scale: g.locate(forward, peaks, g.cores()) for g in grids if g.scale <= 1}
        # Enlarging costs several times as much as all the rest.
        native = levels[1]
        hints = native[(_scores(native) >= self.hint_score) & (native.extents < self.best_extent)]
        cores = [g.cores_around(hints) if g.scale > 1 else g.cores() for g in grids]
        for grid, wanted in zip(grids, cores, strict=True):
            if grid.scale > 1:
                levels[grid.scale] = grid.locate(forward, peaks, wanted)

        sightings = _group([levels[grid.scale] for grid in grids])
        places = Heads(_mean(sightings)[:, :2].clip(0))
        looked = np.zeros(sightings.shape[:2], bool)
        for level, wanted in enumerate(cores):
            for core in wanted:
                looked[:, level] |= places.within(*core)
        scales = np.array([grid.scale for grid in grids])
        heads = _drop_echoes(self._fuse(sightings, scales, looked))
        return rescore_in_crowd(heads, self.small_extent)

    def best_scale(self, heads: Heads, image: np.ndarray) -> float:
        """The octave that suits the median head, if the image may be enlarged that much."""
        if not len(heads):
            return 1
        finest = 2 if 2 in self._scales(*image.shape[:2]) else 1
        return min(finest, 2.0 ** round(np.log2(self.best_extent / np.median(heads.extents))))

    def _scales(self, height: int, width: int) -> list[float]:
        """From the finest down to where the image holds only a few heads of the best extent."""
        scales = [2.0, 1.0]
        while max(height, width) * scales[-1] > 5 * self.best_extent:
            scales.append(scales[-1] / 2)
        if height * width <= self.small_image:
            scales += [2**1.5, 2**0.5, 2**-0.5]
        largest = max(1, (self.largest_level / (height * width)) ** 0.5)
        return sorted((scale for scale in scales if scale <= largest), reverse=True)

    def _fuse(self, sightings: np.ndarray, scales: np.ndarray, looked: np.ndarray) -> Heads:
        """A head's score is the mean over the scales that looked, weighted by trust."""
        log_extents = _mean(sightings)[:, 2]
        misfit = (log_extents[:, None] + np.log(scales / self.best_extent)) / self.spread
        trust = np.exp(-(misfit**2) / 2).clip(1e-30) * (looked | (sightings[..., 3] > 0))
        trusted = sightings.copy()
        trusted[..., 3] *= trust / trust.sum(1, keepdims=True)
        scores = trusted[..., 3].sum(1)
        return Heads.with_extents(_mean(trusted)[:, :2], np.exp(log_extents), scores)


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
