"""What a network must give the pipeline."""

from collections.abc import Callable, Mapping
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
        density: Heads a cell, if the network counts them. At any stride.
        levels: STEERER's four densities as shares of a lone head's peak, enlarged to (4, H, W).
    """

    confidence: np.ndarray
    threshold: np.ndarray
    extent: np.ndarray | None = None
    density: np.ndarray | None = None
    levels: np.ndarray | None = None


# From a batch of 8-bit RGB tiles, of shape (B, H, W, 3), the maps of each.
Forward = Callable[[np.ndarray], list[TileMaps]]


def by_tile(batched: Mapping[str, np.ndarray]) -> list[TileMaps]:
    """From a batch of each field that a network gives, the maps of each tile."""
    tiles = zip(*batched.values(), strict=True)
    return [TileMaps(**dict(zip(batched, maps, strict=True))) for maps in tiles]


def mirror_averaged(forward: Forward) -> Forward:
    """The mean of the maps of each tile and of its mirror image."""

    def mean(maps: TileMaps, mirrored: TileMaps) -> TileMaps:
        given = {name: values for name, values in maps._asdict().items() if values is not None}
        return TileMaps(**{k: (v + getattr(mirrored, k)[..., ::-1]) / 2 for k, v in given.items()})

    def averaged(tiles: np.ndarray) -> list[TileMaps]:
        return list(map(mean, forward(tiles), forward(tiles[:, :, ::-1].copy()), strict=True))

    return averaged


def remembering(forward: Forward, budget: int = 2**29) -> Forward:
    """The same, but a batch that comes again costs nothing, while `budget` bytes last."""
    seen: dict[tuple, list[TileMaps]] = {}

    def look_up(tiles: np.ndarray) -> list[TileMaps]:
        nonlocal budget
        key = tiles.shape, tiles.tobytes()
        if key in seen:
            return seen[key]
        maps = forward(tiles)
        budget -= tiles.nbytes + sum(m.nbytes for each in maps for m in each if m is not None)
        if budget >= 0:
            seen[key] = maps
        return maps

    return look_up
