"""How a domain looks, whatever the model: colour and head size (DPD, Figs. 5 and C.1)."""

from typing import Any

import cv2
import numpy as np

from mmdpd.datasets.masks import head_extents
from mmdpd.evaluation.matching import has_radii
from mmdpd.heads import Heads
from mmdpd.workflows.analysis.spread import Spread
from mmdpd.workflows.scoring import Scene

SIZE_EDGES = np.r_[0, 2 ** np.arange(2, 10.1, 0.5)]  # Pixels.


def head_sizes(truth: Heads) -> np.ndarray:
    """Each head's box diagonal. Points have none, and give the spacing of the heads around them."""
    if not len(truth):
        return np.empty(0)
    return (
        2 * truth.radii[:, 1]
        if truth.radii is not None and has_radii(truth)
        else head_extents(truth)
    )


class Appearance:
    def __init__(self) -> None:
        self.colours: list[np.ndarray] = []  # Each image's mean and deviation of R, G and B.
        self.sizes_wh: list[tuple[int, ...]] = []  # Of the images.
        self.sizes = Spread(SIZE_EDGES)
        self.sized = True

    def add(self, scene: Scene) -> None:
        self.colours.append(np.array(cv2.meanStdDev(scene.image))[..., 0])
        self.sizes_wh.append(scene.image.shape[1::-1])
        if scene.truth is not None:
            self.sizes.add(head_sizes(scene.truth))
            self.sized &= has_radii(scene.truth)

    def summary(self) -> dict[str, Any]:
        means, deviations = np.moveaxis(np.array(self.colours), 1, 0)
        return dict(
            images=len(self.colours),
            # Over all pixels, with each image counting alike.
            rgb_mean=means.mean(0).tolist(),
            rgb_deviation=np.sqrt(np.square(deviations).mean(0) + means.var(0)).tolist(),
            head_size=self.sizes.summary(),
            head_size_is="diagonal" if self.sized else "spacing",
        )
