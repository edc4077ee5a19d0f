"""The automatic scale: look at every octave, and trust each for the heads that suit it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.neighbours import nearest
from mmdpd.pipeline.sightings import Sightings
from mmdpd.pipeline.tiles import Box

_BEYOND_TWICE = 32 / 11  # About half an octave more, with a stride of a whole number of pixels.


class Level(NamedTuple):
    """The candidates at one scale, and the parts of the image that were searched for them."""

    scale: float
    heads: Heads
    cores: list[Box]


# Searches the image at a scale: around the given heads, or else everywhere.
Search = Callable[[float, Heads | None], Level]


@dataclass(frozen=True)
class Pyramid:
    """Finds heads of any size, with a network that estimates their extent.

    Attributes:
        best_extent: The extent, in the network's pixels, at which it sees a head best.
        spread: How fast trust in a scale falls away from that: a deviation, in log extent.
        everywhere: The finest scale that sees the whole image. Finer ones look around small heads.
        hint_score: A small head must score this much for that.
        hint_extent: A head is small if a scale shows it under this many times `best_extent`.
        hint_room: How far around small heads is searched, in the network's pixels.
        hint_margin: What such a search sees beyond that, if less than a tile's usual margin.
        small_image: Up to this many pixels, an image may be enlarged beyond twice.
        tiny_extent: As `hint_extent`, for that last step.
        largest_level: An image is not enlarged beyond this many pixels.
        smallest_side: An image is halved until its long side is at most this.
        finest: No scale is larger than this.
        reach: Candidates of two scales within this many extents are one head.
        echo: A candidate within this many extents of a stronger one is part of it.
    """

    best_extent: float = 44
    spread: float = 0.75
    everywhere: float = 1
    hint_score: float = 0.1
    hint_extent: float = 1.5
    hint_room: int = 32
    hint_margin: int = 64
    small_image: float = 400_000
    tiny_extent: float = 1
    largest_level: float = 1e12
    smallest_side: float = 220
    finest: float = 3
    reach: float = 0.5
    echo: float = 0.3

    def locate(self, image: np.ndarray, search: Search) -> Heads:
        """Every candidate head, however weak, with its score and estimated size."""
        scales = self.scales(image)
        everywhere = max(self.everywhere, min(scales))
        levels = [search(scale, None) for scale in scales if scale <= everywhere]
        if any(np.isnan(level.heads.extents).any() for level in levels):
            raise InputError('The scale "auto" needs a head with predict_extent=True.')
        # A finer scale costs more than all those before it, so it looks only around small heads.
        for scale in sorted(scale for scale in scales if scale > everywhere):
            hints = levels[0].heads.scoring(self.hint_score)
            small = self.best_extent * (self.tiny_extent if scale > 2 else self.hint_extent)
            levels.insert(0, search(scale, hints[hints.extents * scale < small]))
        return self.fuse(levels)

    def scales(self, image: np.ndarray) -> list[float]:
        """Finest first."""
        height, width = image.shape[:2]
        scales = [2.0, 1.0]
        while max(height, width) * scales[-1] > self.smallest_side:
            scales.append(scales[-1] / 2)
        if height * width <= self.small_image:
            scales.append(_BEYOND_TWICE)
        largest = min(self.finest, max(1, (self.largest_level / (height * width)) ** 0.5))
        return sorted((s for s in scales if s <= max(largest, min(scales))), reverse=True)

    def octave_for(self, extent: float) -> float:
        """The octave that shows a head of this extent best."""
        return 2.0 ** round(np.log2(self.best_extent / extent))

    def best_scale(self, heads: Heads, image: np.ndarray) -> float:
        """The octave that suits the median head, if the image may be enlarged that much."""
        finest = 2 if 2 in self.scales(image) else 1
        return min(finest, self.octave_for(np.median(heads.extents))) if len(heads) else 1

    def fuse(self, levels: list[Level]) -> Heads:
        """A head's score is the mean over the scales that looked, weighted by trust."""
        seen = Sightings.gather([level.heads for level in levels], self.reach)
        places, extents = Heads(seen.centres().clip(0)), seen.extents()
        looked = seen.scores > 0
        for column, level in enumerate(levels):
            for core in level.cores:
                looked[:, column] |= places.within(*core)
        shown = np.outer(extents, [level.scale for level in levels])
        misfit = np.log(shown / self.best_extent) / self.spread
        trust = np.exp(-(misfit**2) / 2).clip(1e-30) * looked
        scores = (seen.scores * trust).sum(1) / trust.sum(1)
        return self._without_echoes(Heads.with_extents(seen.centres(trust), extents, scores))

    def _without_echoes(self, heads: Heads) -> Heads:
        """Drop what lies on a stronger head: a large head can have several peaks."""
        if len(heads) < 2:
            return heads
        distances, nearby = nearest(heads.points, heads.points, 5)
        rank = np.asarray(heads.scores).argsort().argsort()
        is_echo = (distances < self.echo * heads.extents[nearby]) & (rank[nearby] > rank[:, None])
        return heads[~is_echo.any(1)]
