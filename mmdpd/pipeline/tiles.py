"""Running a network over an image of any size, at one scale, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise, product
from typing import NamedTuple

import cv2
import numpy as np

from mmdpd.heads import Heads
from mmdpd.pipeline.maps import PADDING_RGB, Forward, TileMaps
from mmdpd.pipeline.pairing import pair_up

# Both in the network's pixels.
_SEAM = 6  # How far two tiles may disagree on where a head is.
_BATCH = 6_000_000  # The most that one call of `forward` is given, unless a tile is larger.

Box = np.ndarray  # (2, 2): the start, and the stop just past the last pixel, as x and y.


class Tile(NamedTuple):
    """The maps of a window of the image. Corners are x and y in the image's pixels."""

    maps: TileMaps
    window: Box
    core: Box  # The part of the window that this tile answers for.
    size_wh: np.ndarray  # Of the maps, less their padding.

    @property
    def to_image(self) -> np.ndarray:
        """The affine map from the maps' pixels to the image's."""
        zoom = (self.window[1] - self.window[0]) / self.size_wh
        return np.column_stack([np.diag(zoom), self.window[0] + (zoom - 1) / 2])


class TileGrid:
    """An image at one scale, cut into even cores of at most about `side` network pixels.

    A tile is a core and `margin` network pixels around it, padded to a `multiple`.
    """

    def __init__(
        self, image: np.ndarray, scale: float, side: int, margin: int, multiple: int
    ) -> None:
        self.image, self.scale, self.multiple = image, scale, multiple
        self.size_wh = np.array(image.shape[1::-1])
        # Windows start on the network's stride, so that overlapping ones compute the same values.
        step = int(stride) if (stride := multiple / scale).is_integer() else multiple
        self.margin = step * math.ceil(margin / scale / step)
        self.edges = []
        for length in self.size_wh:
            core = step * math.ceil(length / math.ceil(length * scale / side) / step)
            self.edges.append(np.r_[0:length:core, length])

    def cores(self) -> list[Box]:
        columns, rows = (pairwise(edges) for edges in self.edges)
        return [np.column_stack(spans) for spans in product(columns, rows)]

    def cores_around(self, heads: Heads, room: int) -> list[Box]:
        """The cores that hold any of these heads, cut down to `room` network pixels around them."""
        # In coarse steps, as every new size of tile costs the compiling of its kernels.
        cores, step = [], math.ceil(2 * room / self.scale)
        for core in self.cores():
            if len(points := heads.points[heads.within(*core)]):
                box = _grown(np.array([points.min(0), points.max(0)]), room / self.scale)
                start, stop = (box - core[0]) / step
                steps = np.array([np.floor(start), np.ceil(stop)], int)
                cores.append((core[0] + step * steps).clip(*core))
        return cores

    def tiles(self, forward: Forward, cores: Iterable[Box]) -> Iterator[Tile]:
        """The tiles of these cores. Those of one size go through the network together."""
        for size_wh, alike in groupby(sorted(cores, key=self._scaled_size), self._scaled_size):
            waiting, count = list(alike), max(1, _BATCH // math.prod(size_wh))
            for start in range(0, len(waiting), count):
                batch = waiting[start : start + count]
                pixels = np.stack([self._pixels(core) for core in batch])
                for core, maps in zip(batch, forward(pixels), strict=True):
                    yield Tile(maps, self._window(core), core, np.array(size_wh))

    def _window(self, core: Box) -> Box:
        return _grown(core, self.margin).clip(0, self.size_wh)

    def _scaled_size(self, core: Box) -> list[int]:
        start, stop = self._window(core)
        return np.rint((stop - start) * self.scale).astype(int).clip(1).tolist()

    def _pixels(self, core: Box) -> np.ndarray:
        (left, top), (right, bottom) = self._window(core)
        size_wh = self._scaled_size(core)
        interpolation = cv2.INTER_AREA if self.scale < 1 else cv2.INTER_LINEAR
        pixels = cv2.resize(
            self.image[top:bottom, left:right], size_wh, interpolation=interpolation
        )
        pad_x, pad_y = (-side % self.multiple for side in size_wh)
        return cv2.copyMakeBorder(
            pixels, 0, pad_y, 0, pad_x, cv2.BORDER_CONSTANT, value=PADDING_RGB
        )

    def locate(self, tiles: Iterable[Tile], decode: Callable[[TileMaps], Heads]) -> Heads:
        """The heads of these tiles. One on a seam is taken from the first tile that sees it."""
        slack = _SEAM / self.scale
        found, on_seams = [], np.empty((0, 2))
        for tile in tiles:
            heads = decode(tile.maps)
            heads = heads[heads.within(0, tile.size_wh)].transformed(tile.to_image)
            heads = heads[heads.within(*_grown(tile.core, slack))]
            near_seam = ~heads.within(*_grown(tile.core, -2 * slack))
            is_new = np.ones(len(heads), bool)
            is_new[near_seam] = pair_up(heads.points[near_seam], on_seams, slack) < 0
            found.append(heads[is_new])
            on_seams = np.vstack([on_seams, heads.points[near_seam & is_new]])
        return Heads.concatenate(found)

    def stitch(self, forward: Forward, size_wh: tuple[int, int]) -> TileMaps:
        """The whole image's confidence and threshold, resized to `size_wh`."""
        whole = TileMaps(*np.zeros((2, *size_wh[::-1]), np.float32))
        zoom = size_wh / self.size_wh
        for tile in self.tiles(forward, self.cores()):
            core = np.rint(tile.core * zoom).astype(int)
            (left, top), (right, bottom) = core
            to_core = tile.to_image * zoom[:, None]
            to_core[:, 2] += (zoom - 1) / 2 - core[0]
            for target, source in zip(whole[:2], tile.maps[:2], strict=True):
                if right > left and bottom > top:
                    target[top:bottom, left:right] = cv2.warpAffine(
                        source,
                        to_core,
                        (right - left, bottom - top),
                        borderMode=cv2.BORDER_REPLICATE,
                    )
        return whole


def _grown(box: Box, by: float) -> Box:
    return box + np.array([[-by], [by]])
