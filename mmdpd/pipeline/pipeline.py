"""The one path to a prediction: validation, testing, photos and video all take it."""

from dataclasses import asdict, astuple, dataclass, field, replace
from typing import Any, Literal, Self

import cv2
import numpy as np

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.crowd import small_head_boost
from mmdpd.pipeline.decoders import DECODERS
from mmdpd.pipeline.maps import Forward, TileMaps
from mmdpd.pipeline.pyramid import Pyramid
from mmdpd.pipeline.tiles import TileGrid

_LARGEST_MAP = 4096  # Pixels on the long side.


@dataclass(frozen=True)
class Pipeline:
    """A config's `test_cfg`, and a model file's decoding settings.

    Attributes:
        scale: A factor by which images are enlarged, or "auto", which needs the peaks decoder.
        decoder: "components", "split" or "peaks".
        min_score: Weaker heads are dropped.
        tile: The longest side, in the network's pixels, that one pass answers for.
        pyramid: The arguments of `Pyramid`, for the automatic scale.
    """

    scale: float | Literal["auto"] = 1
    decoder: str = "components"
    min_score: float = 0
    tile: int = 1024
    pyramid: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        faults = {
            f"decoder must be one of {', '.join(DECODERS)}": self.decoder not in DECODERS,
            'scale must be "auto" or from 0.01 to 8': self.scale != "auto"
            and (isinstance(self.scale, str) or not 0.01 <= self.scale <= 8),
            'scale "auto" needs the peaks decoder': self.scale == "auto"
            and self.decoder != "peaks",
            "the peaks decoder needs a min_score": self.decoder == "peaks" and self.min_score <= 0,
            "pyramid's settings must be above 0": min(astuple(Pyramid(**self.pyramid))) <= 0,
            "tile must be from 128 to 8192": not 128 <= self.tile <= 8192,
        }
        for fault, found in faults.items():
            if found:
                raise InputError(f"In test_cfg, {fault}.")

    def settings(self) -> dict[str, Any]:
        """Every setting, defaults too, so that a stored model outlives a change of those."""
        return {**asdict(self), "pyramid": asdict(Pyramid(**self.pyramid))}

    def enlarged(self, factor: float) -> Self:
        return self if self.scale == "auto" else replace(self, scale=self.scale * factor)

    def faster(self) -> Self:
        """With the automatic scale, no half octaves, and only small images enlarged."""
        return replace(self, pyramid={**self.pyramid, "small_image": 1, "largest_level": 1.3e6})

    def locate(self, image: np.ndarray, forward: Forward) -> Heads:
        """The heads of an 8-bit RGB image, in its pixels."""
        heads = self.sized_heads(image, forward)
        # The estimated sizes serve to choose a scale. They are too rough to hand out.
        last_pixel = np.array(image.shape[1::-1]) - 1
        return Heads(heads.points.clip(0, last_pixel), scores=heads.scores)

    def best_scale(self, image: np.ndarray, forward: Forward) -> float:
        """The fixed scale, or the one that suits the image's median head."""
        if self.scale != "auto":
            return self.scale
        return Pyramid(**self.pyramid).best_scale(self.sized_heads(image, forward), image)

    def maps(self, image: np.ndarray, forward: Forward, scale: float | None = None) -> TileMaps:
        """Confidence and threshold, to look at: by default at the `best_scale`."""
        scale = scale or self.best_scale(image, forward)
        size_wh = np.array(image.shape[1::-1]) * min(1, _LARGEST_MAP / max(image.shape))
        width, height = np.ceil(size_wh).astype(int).tolist()
        grid = TileGrid(image, scale, self.tile)
        return grid.stitch(lambda tile: self._as_decoded(forward(tile), scale), (width, height))

    def _as_decoded(self, maps: TileMaps, scale: float) -> TileMaps:
        """The maps with the threshold that applies: for peaks, what one needs to be kept."""
        if self.decoder != "peaks":
            return maps
        needed = np.full_like(maps.confidence, self.min_score)
        if self.scale == "auto" and maps.extent is not None:
            extents = cv2.resize(maps.extent, needed.shape[::-1]) / scale
            needed /= small_head_boost(extents, Pyramid(**self.pyramid).small_extent)
        return maps._replace(threshold=needed)

    def sized_heads(self, image: np.ndarray, forward: Forward) -> Heads:
        """The heads with their estimated sizes, if the network gives any."""
        if self.scale == "auto":
            heads = Pyramid(**self.pyramid).locate(image, forward, self.tile)
        else:
            grid = TileGrid(image, self.scale, self.tile)
            heads = grid.locate(forward, DECODERS[self.decoder], grid.cores())
        return heads.scoring(self.min_score)
