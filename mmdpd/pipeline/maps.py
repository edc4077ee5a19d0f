"""What a network must give the pipeline."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SIZE_MULTIPLE = 32
IMAGENET_MEAN, IMAGENET_STD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
# ImageNet's mean, which normalises to zero: what lies beyond an image, in training and testing.
PADDING_RGB = (124, 116, 104)


class TileMaps(NamedTuple):
    """Maps of an image, all float32.

    Attributes:
        confidence, threshold: Of shape (H, W).
        extent: The room that a head takes, in pixels, if the network estimates it. At any stride.
    """

    confidence: np.ndarray
    threshold: np.ndarray
    extent: np.ndarray | None = None


# From a batch of 8-bit RGB tiles, of shape (B, H, W, 3), the maps of each.
Forward = Callable[[np.ndarray], list[TileMaps]]


def mirror_averaged(forward: Forward) -> Forward:
    """The mean of the maps of each tile and of its mirror image."""

    def mean(maps: TileMaps, mirrored: TileMaps) -> TileMaps:
        pairs = zip(maps, mirrored, strict=True)
        return TileMaps(*((a + b[:, ::-1]) / 2 for a, b in pairs if a is not None))

    return lambda tiles: list(map(mean, forward(tiles), forward(tiles[:, :, ::-1].copy())))


def remembering(forward: Forward, budget: int = 2**29) -> Forward:
    """The same, but a batch that comes again costs nothing, while `budget` bytes last."""
    seen: dict[tuple, list[TileMaps]] = {}

    def look_up(tiles: np.ndarray) -> list[TileMaps]:
        nonlocal budget
        key = tiles.shape, tiles.tobytes()
        if key in seen:
            return seen[key]
        maps = forward(tiles)
        budget -= tiles.nbytes + sum(2 * each.confidence.nbytes for each in maps)
        if budget >= 0:
            seen[key] = maps
        return maps

    return look_up
