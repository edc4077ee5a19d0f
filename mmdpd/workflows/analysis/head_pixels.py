"""Confidence against threshold on the pixels of heads (DPD, Figs. 6 to 9 and Table 2)."""

from typing import Any

import numpy as np
from scipy.special import entr

from mmdpd.datasets.masks import draw_mask
from mmdpd.heads import Heads
from mmdpd.pipeline.maps import TileMaps
from mmdpd.workflows.analysis.spread import Spread


class HeadPixels:
    """Head pixels are those of the training mask, as the network would be trained on it."""

    def __init__(self) -> None:
        self.confidence, self.threshold = (Spread(np.linspace(0, 1, 101)) for _ in range(2))
        self.passing, self.uncertainty, self.wrong, self.pixels = 0, 0.0, 0, 0

    def add(self, maps: TileMaps, truth: Heads, size_wh: tuple[int, int], scale: float) -> None:
        """`maps` are of an image of `size_wh`, which the network saw at `scale`."""
        height, width = maps.confidence.shape
        zoom = np.divide((width, height), size_wh)
        to_maps = np.column_stack([np.diag(zoom), (zoom - 1) / 2])
        mask = draw_mask(truth.transformed(to_maps), (width, height), zoom[0] / scale)
        binary = maps.confidence >= maps.threshold
        self.confidence.add(maps.confidence[mask])
        self.threshold.add(maps.threshold[mask])
        self.passing += int(binary[mask].sum())
        self.uncertainty += float(entr(maps.confidence[mask]).sum())  # −c·log c, of Eq. 27.
        self.wrong += int((binary != mask).sum())
        self.pixels += mask.size

    def summary(self) -> dict[str, Any]:
        count = int(self.confidence.counts.sum())
        return dict(
            confidence=self.confidence.summary(),
            threshold=self.threshold.summary(),
            passing=100 * self.passing / count if count else None,
            uncertainty=self.uncertainty / count if count else None,
            pixel_error=100 * self.wrong / self.pixels,
        )
