"""Square crops, cut from the image and its heads by one affine map."""

import cv2
import numpy as np
from numpy import random
from scipy.spatial.distance import cdist

from mmdpd.datasets.transforms.base import HeadTransform, warp_valid
from mmdpd.datasets.transforms.chance import chance, log_uniform
from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.pipeline.maps import PADDING_RGB, SIZE_MULTIPLE
from mmdpd.registry import TRANSFORMS

# Heads this far outside a crop, in pixels, can still shape the blobs in it.
_REACH = 32


class _Crop(HeadTransform):
    """Flips half of the crops, and pads an image that is smaller than the crop.

    Args:
        size: The side of the crop.
        turn: The deviation of a random rotation, in radians.
        stretch: The most that one axis is stretched, and the other shrunk.
    """

    needs_heads = True

    def __init__(self, size: int, turn: float = 0, stretch: float = 1) -> None:
        if size <= 0 or size % SIZE_MULTIPLE:
            raise InputError(f"A crop's size must be a multiple of {SIZE_MULTIPLE}, not {size}.")
        self.size, self.turn, self.stretch = size, turn, stretch

    def choose(self, sample: dict) -> tuple[np.ndarray, float]:
        """The centre of the crop in the image, and its scale."""
        raise NotImplementedError

    def transform(self, sample: dict) -> dict:
        centre_xy, scale = self.choose(sample)
        size_wh, half = np.array(sample["img"].shape[1::-1]), self.size / 2 / scale
        margin = np.minimum(half, size_wh / 2)
        centre_xy = centre_xy.clip(margin, size_wh - margin) - 0.5

        angle = np.degrees(random.normal(0, self.turn))
        stretch = log_uniform(1 / self.stretch, self.stretch)
        mirror = -1 if chance(0.5) else 1
        linear = cv2.getRotationMatrix2D((0, 0), angle, scale)[:, :2] * (
            mirror * stretch,
            1 / stretch,
        )
        affine = np.column_stack([linear, (self.size - 1) / 2 - linear @ centre_xy])

        image, valid = _warp(sample["img"], affine, self.size, scale)
        if "valid" in sample:
            valid *= warp_valid(sample["valid"], affine, valid.shape)
        heads = sample["heads"].transformed(affine)
        near = heads.within(-_REACH, self.size + _REACH)
        return sample | dict(img=image, img_shape=valid.shape, valid=valid, heads=heads[near])


@TRANSFORMS.register_module()
class RandomScaledCrop(_Crop):
    """A crop from anywhere, at a log-uniform scale on top of the dataset's own."""

    def __init__(self, size: int, scales: tuple[float, float], **kwargs: float) -> None:
        super().__init__(size, **kwargs)
        self.scales = scales

    def choose(self, sample: dict) -> tuple[np.ndarray, float]:
        scale = sample["enlargement"] * log_uniform(*self.scales)
        room = np.array(sample["img"].shape[1::-1]) - self.size / scale
        return self.size / 2 / scale + random.random(2) * room, scale


@TRANSFORMS.register_module()
class HeadSizedCrop(_Crop):
    """A crop scaled to show its heads at a log-uniform extent, whatever their size in the image.

    Args:
        extents: The range, in the crop's pixels.
        on_head: The share of crops that are taken around a head, and not just anywhere.
        least_fill: The image's shorter side spans at least this share of the crop.
    """

    def __init__(
        self,
        size: int,
        extents: tuple[float, float],
        on_head: float = 0.3,
        least_fill: float = 0.8,
        **kwargs: float,
    ) -> None:
        super().__init__(size, **kwargs)
        self.extents, self.on_head, self.least_fill = extents, on_head, least_fill

    def choose(self, sample: dict) -> tuple[np.ndarray, float]:
        heads: Heads = sample["heads"]
        size_wh = sample["img"].shape[1::-1]
        centre_xy, scale = random.random(2) * size_wh, log_uniform(0.3, 2.2)
        if len(heads):
            if chance(self.on_head):
                centre_xy = heads.points[random.randint(len(heads))]
            nearest = cdist([centre_xy], heads.points).argmin()
            scale = log_uniform(*self.extents) / heads.extents[nearest]
        # Neither mostly padding nor mere blur.
        scale = min(max(scale, self.least_fill * self.size / min(size_wh)), random.uniform(2.5, 4))
        return centre_xy + random.uniform(-0.25, 0.25, 2) * self.size / scale, scale


def _warp(
    image: np.ndarray, affine: np.ndarray, size: int, scale: float
) -> tuple[np.ndarray, np.ndarray]:
    """The crop, and a map that is 0 on its padding."""
    corners = np.array([[0, 0, 1], [size, 0, 1], [0, size, 1], [size, size, 1]])
    sources = corners @ cv2.invertAffineTransform(affine).T
    left, top = start = (sources.min(0) - 4 / scale).clip(0).astype(int)
    right, bottom = np.ceil(sources.max(0) + 4 / scale).astype(int)
    window = image[top:bottom, left:right]
    affine = np.column_stack([affine[:, :2], affine @ (*start, 1)])
    if 0.5 <= scale < 0.75:  # Or fine detail would alias.
        window = cv2.GaussianBlur(window, (0, 0), 0.35 / scale)
    while scale < 0.5:  # Halving blurs as much, in a tenth of the time.
        window, affine, scale = cv2.pyrDown(window), affine * (2, 2, 1), 2 * scale
    crop = cv2.warpAffine(window, affine, (size, size), borderValue=PADDING_RGB[::-1])
    if sources.min() >= 1 and (sources + 2 <= image.shape[1::-1]).all():
        return crop, np.ones((size, size), np.uint8)
    everywhere = np.ones(window.shape[:2], np.uint8)
    return crop, warp_valid(everywhere, affine, (size, size))
