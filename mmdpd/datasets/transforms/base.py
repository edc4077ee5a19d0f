"""What the transforms share."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform

from mmdpd.datasets.transforms.chance import chance


class HeadTransform(BaseTransform):
    """One of ours, which leaves its input as it is, and keeps `heads` and `valid` true to `img`.

    Attributes:
        needs_heads: It reads the heads, so all that comes before it must have kept them true too.
    """

    needs_heads = False


class RGBTransform(HeadTransform):
    """A transform whose `change` sees `img` as RGB."""

    def change(self, sample: dict) -> dict:
        raise NotImplementedError

    def transform(self, sample: dict) -> dict:
        changed = self.change(sample | dict(img=swap_channels(sample["img"])))
        return changed | dict(img=swap_channels(changed["img"]))


class OccasionalTransform(RGBTransform):
    """One that changes a crop with some `probability`."""

    def __init__(self, probability: float) -> None:
        self.probability = probability

    def transform(self, sample: dict) -> dict:
        return super().transform(sample) if chance(self.probability) else sample


def swap_channels(image: np.ndarray) -> np.ndarray:
    """RGB from BGR, or BGR from RGB."""
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def warp_valid(valid: np.ndarray, affine: np.ndarray, size_wh: tuple[int, ...]) -> np.ndarray:
    """A map of the pixels that carry a loss, moved as its image was. What is new to it is 0."""
    return cv2.warpAffine(valid, affine, size_wh, flags=cv2.INTER_NEAREST)


def valid_of(sample: dict) -> np.ndarray:
    return sample["valid"] if "valid" in sample else np.ones(sample["img"].shape[:2], np.uint8)
