"""The one path to a prediction: validation, testing, photos and video all take it."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, astuple, dataclass, field, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

import mmdpd.pipeline.density  # noqa: F401  Its decoders.
from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.calibration import Calibration
from mmdpd.pipeline.decoders import DECODERS, Components, Decoder
from mmdpd.pipeline.exposure import brightened
from mmdpd.pipeline.maps import SIZE_MULTIPLE, Forward, TileMaps, mirror_averaged
from mmdpd.pipeline.pyramid import Level, Pyramid
from mmdpd.pipeline.tiles import TileGrid

_LARGEST_MAP = 4096  # Pixels on the long side.


@dataclass(frozen=True)
class Pipeline:
    """A config's `test_cfg`, and a model file's decoding settings.

    Attributes:
        scale: A factor by which images are enlarged, or "auto", which needs the peaks decoder.
        decoder: Or its name, or a dict of its `type` and settings.
        min_score: Weaker heads are dropped.
        tile: The longest side, in the network's pixels, that one pass answers for.
        margin: What a tile sees beyond that, on each side.
        size_multiple: Of a tile's sides.
        pyramid: For the automatic scale. Or a dict of its settings.
        calibration: What makes a score the chance of being right. Or a dict of its settings.
        brighten_to: A dark image is brightened until its highlights reach this, of 255.
        mirror: Average each tile's maps with those of its mirror image.
        head_aspect: A head's width over its height, if the network has learned true sizes.
    """

    scale: float | Literal["auto"] = 1
    decoder: Decoder = field(default_factory=Components)
    min_score: float = 0
    tile: int = 1024
    margin: int = 96
    size_multiple: int = SIZE_MULTIPLE
    pyramid: Pyramid = field(default_factory=Pyramid)
    calibration: Calibration | None = None
    brighten_to: float = 0
    mirror: bool = False
    head_aspect: float | None = None

    def __post_init__(self) -> None:
        builders = dict(decoder=_decoder, pyramid=Pyramid, calibration=Calibration)
        for name, build in builders.items():
            if isinstance(given := getattr(self, name), str | dict):
                settings = dict(type=given) if isinstance(given, str) else given
                object.__setattr__(self, name, build(**settings))  # type: ignore[operator]
        is_auto, gives_candidates = self.scale == "auto", self.decoder.gives_candidates
        faults = {
            'scale must be "auto" or from 0.01 to 8': not is_auto
            and (isinstance(self.scale, str) or not 0.01 <= self.scale <= 8),
            'scale "auto" needs the peaks decoder': is_auto and not gives_candidates,
            "the peaks decoder needs a min_score": gives_candidates and self.min_score <= 0,
            "pyramid's settings must be above 0": min(astuple(self.pyramid)) <= 0,
            "tile must be from 128 to 8192": not 128 <= self.tile <= 8192,
            "margin must be from 0 to 1024": not 0 <= self.margin <= 1024,
            "size_multiple must be from 1 to 512": not 1 <= self.size_multiple <= 512,
        }
        for fault, found in faults.items():
            if found:
                raise InputError(f"In test_cfg, {fault}.")

    def settings(self) -> dict[str, Any]:
        """Every setting, defaults too, so that a stored model outlives a change of those."""
        return {**asdict(self), "decoder": self.decoder.settings()}

    def enlarged(self, factor: float) -> Self:
        return self if self.scale == "auto" else replace(self, scale=self.scale * factor)

    def faster(self) -> Self:
        """Only small heads are looked at in full size, and only small images enlarged."""
        closer = replace(self.pyramid, everywhere=0.5, hint_extent=0.7, hint_margin=32)
        pyramid = replace(closer, small_image=1, largest_level=1.3e6)
        return replace(self, pyramid=pyramid, mirror=False)

    def locate(self, image: np.ndarray, forward: Forward) -> Heads:
        """The heads of an 8-bit RGB image, in its pixels."""
        return self.handed_out(self.sized_heads(image, forward), image)

    def sized_heads(self, image: np.ndarray, forward: Forward) -> Heads:
        """The heads with whatever extents the network gives, however rough."""
        search = partial(self._search, *self._prepared(image, forward))
        if self.scale == "auto":
            heads = self.pyramid.locate(image, search)
        else:
            heads = search(self.scale, None).heads
        return self._kept(heads, image)

    def locate_with(
        self, decoders: Iterable[Callable[[TileMaps], Heads]], image: np.ndarray, forward: Forward
    ) -> list[Heads]:
        """As `locate` at a fixed scale, with each of several decoders on the same maps."""
        assert self.scale != "auto"
        prepared, forward = self._prepared(image, forward)
        grid = self._grid(prepared, self.scale, self.margin)
        tiles = list(grid.tiles(forward, grid.cores()))
        found = (self._kept(grid.locate(tiles, each), image) for each in decoders)
        return [self.handed_out(heads, image) for heads in found]

    def handed_out(self, heads: Heads, image: np.ndarray) -> Heads:
        """Sized heads as users get them: inside the image, and with sizes only if true ones."""
        points = heads.points.clip(0, np.array(image.shape[1::-1]) - 1)
        if self.head_aspect is None:
            return Heads(points, scores=heads.scores)
        shape = np.array([self.head_aspect, 1]) / np.hypot(self.head_aspect, 1)
        return Heads(points, np.outer(heads.extents, shape), scores=heads.scores)

    def finest_scale(self, image: np.ndarray) -> float:
        return self.pyramid.scales(image)[0] if self.scale == "auto" else self.scale

    def best_scale(self, image: np.ndarray, forward: Forward) -> float:
        """The fixed scale, or the one that suits the image's median head."""
        if self.scale != "auto":
            return self.scale
        return self.pyramid.best_scale(self.sized_heads(image, forward), image)

    def maps(self, image: np.ndarray, forward: Forward, scale: float | None = None) -> TileMaps:
        """The confidence, and the threshold that applies: by default at the `best_scale`."""
        scale = scale or self.best_scale(image, forward)
        size_wh = np.array(image.shape[1::-1]) * min(1, _LARGEST_MAP / max(image.shape))
        width, height = np.ceil(size_wh).astype(int).tolist()
        image, forward = self._prepared(image, forward)
        maps = self._grid(image, scale, self.margin).stitch(forward, (width, height))
        if self.decoder.gives_candidates:
            least = self.min_score
            maps.threshold[:] = self.calibration.before(least) if self.calibration else least
        return maps

    def _prepared(self, image: np.ndarray, forward: Forward) -> tuple[np.ndarray, Forward]:
        forward = mirror_averaged(forward) if self.mirror else forward
        return brightened(image, self.brighten_to), forward

    def _kept(self, heads: Heads, image: np.ndarray) -> Heads:
        if self.calibration:
            heads = self.calibration(heads, self.finest_scale(image))
        return heads.scoring(self.min_score)

    def _grid(self, image: np.ndarray, scale: float, margin: int) -> TileGrid:
        return TileGrid(image, scale, self.tile, margin, self.size_multiple)

    def _search(
        self, image: np.ndarray, forward: Forward, scale: float, around: Heads | None
    ) -> Level:
        if around is None:
            grid = self._grid(image, scale, self.margin)
            cores = grid.cores()
        else:
            grid = self._grid(image, scale, min(self.margin, self.pyramid.hint_margin))
            cores = grid.cores_around(around, self.pyramid.hint_room)
        return Level(scale, grid.locate(grid.tiles(forward, cores), self.decoder), cores)


def _decoder(type: str, **settings: Any) -> Decoder:
    if type not in DECODERS:
        raise InputError(f"In test_cfg, decoder must be one of {', '.join(DECODERS)}.")
    return DECODERS[type](**settings)
