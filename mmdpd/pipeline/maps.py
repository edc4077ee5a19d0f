"""What a network must give the pipeline."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

SIZE_MULTIPLE = 32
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
