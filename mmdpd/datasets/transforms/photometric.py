"""Changes to how a crop looks, which leave its geometry alone."""

from functools import cache

import cv2
import numpy as np
from numpy import random

from mmdpd.datasets.transforms.base import RGBTransform
from mmdpd.datasets.transforms.chance import chance, log_uniform
from mmdpd.registry import TRANSFORMS

_TONES = np.linspace(0, 1, 256)[:, None, None]


@TRANSFORMS.register_module()
class ColourJitter(RGBTransform):
    """Gamma, contrast, brightness, white balance and saturation; now and then grey."""

    def change(self, sample: dict) -> dict:
        tones = _TONES ** log_uniform(0.65, 1.5)
        tones = (tones - 0.5) * log_uniform(0.6, 1.35) + 0.5 + random.uniform(-0.12, 0.12)
        tones = tones * random.lognormal(0, 0.06, 3)
        image = cv2.LUT(sample["img"], (255 * tones.clip(0, 1)).astype(np.uint8))
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        saturation = 0 if chance(0.1) else random.uniform(0.5, 1.4)
        return sample | dict(img=cv2.addWeighted(image, saturation, grey, 1 - saturation, 0))


@TRANSFORMS.register_module()
class CameraDamage(RGBTransform):
    """Low resolution, blur or sharpening, noise and JPEG, now and then, in a camera's order."""

    def change(self, sample: dict) -> dict:
        image = sample["img"]
        size_wh = image.shape[1::-1]
        if chance(0.25):
            zoom = log_uniform(0.4, 1)
            image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        if chance(0.1):
            image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.4, 1.2))
        elif chance(0.1):
            soft, amount = cv2.GaussianBlur(image, (0, 0), 1.5), random.uniform(0.3, 1.5)
            image = cv2.addWeighted(image, 1 + amount, soft, -amount, 0)
        if chance(0.15):
            noise = gaussian_noise(*image.shape[:2])
            image = cv2.addWeighted(image, 1, noise, random.uniform(2, 10), 0, dtype=cv2.CV_8U)
        if chance(0.25):
            quality = [cv2.IMWRITE_JPEG_QUALITY, random.randint(30, 90)]
            image = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
        return sample | dict(img=cv2.resize(image, size_wh))


def gaussian_noise(height: int, width: int) -> np.ndarray:
    """Standard normal RGB noise: a random window on a fixed sheet, as fresh noise is slow."""
    sheet = _noise_sheet(2 ** int(max(height, width)).bit_length())
    top, left = random.randint(len(sheet) - height), random.randint(len(sheet) - width)
    return sheet[top : top + height, left : left + width]


@cache
def _noise_sheet(side: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((side, side, 3), np.float32)
