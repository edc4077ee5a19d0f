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


# Takes 8-bit RGB of shape (H, W, 3), with H and W multiples of SIZE_MULTIPLE.
Forward = Callable[[np.ndarray], TileMaps]


def remembering(forward: Forward, budget: int = 2**29) -> Forward:
    """The same, but a tile that comes again costs nothing, while `budget` bytes last."""
    seen: dict[tuple, TileMaps] = {}

    def look_up(tile: np.ndarray) -> TileMaps:
        nonlocal budget
        key = tile.shape, tile.tobytes()
        if key in seen:
            return seen[key]
        maps = forward(tile)
        budget -= tile.nbytes + 2 * maps.confidence.nbytes
        if budget >= 0:
            seen[key] = maps
        return maps

    return look_up
