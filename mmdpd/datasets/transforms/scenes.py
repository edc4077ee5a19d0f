"""What users' cameras show and crowd photos don't: captions, poor light, and close-ups."""

import string

import cv2
import numpy as np
from numpy import random

from mmdpd.datasets.transforms.base import OccasionalTransform, RGBTransform
from mmdpd.datasets.transforms.chance import chance, log_uniform
from mmdpd.datasets.transforms.photometric import gaussian_noise
from mmdpd.pipeline.maps import PADDING_RGB
from mmdpd.registry import TRANSFORMS

_GLYPHS = list(4 * string.digits + string.ascii_letters + "  ::::--//")


@TRANSFORMS.register_module()
class Caption(OccasionalTransform):
    """Writes a line like a camera's timestamp over a crop: bare, outlined or on a bar."""

    needs_heads = True

    def change(self, sample: dict) -> dict:
        image, heads = sample["img"].copy(), sample["heads"]
        text, font = "".join(random.choice(_GLYPHS, random.randint(5, 20))), random.randint(5)
        zoom = log_uniform(8, 48) / 22
        weight = 1 + int(zoom * random.uniform(0.5, 3))
        (width, height), _ = cv2.getTextSize(text, font, zoom, weight)
        left, bottom = random.randint(-width // 2, len(image) // 2), random.randint(len(image))
        start, stop = (left - 2, bottom - height - 3), (left + width + 2, bottom + 4)

        ink = random.uniform(200, 255, 3) if chance(0.7) else random.uniform(0, 255, 3)
        ground = ((ink < 128) * 255.0).tolist()
        if chance(0.25):
            cv2.rectangle(image, start, stop, ground, -1)
            heads = heads[~heads.within(start, stop)]
        elif chance(0.6):
            cv2.putText(image, text, (left, bottom), font, zoom, ground, weight + 2, cv2.LINE_AA)
        cv2.putText(image, text, (left, bottom), font, zoom, ink.tolist(), weight, cv2.LINE_AA)
        if chance(0.6):
            rows = slice(max(start[1], 0), stop[1])
            image[rows] = cv2.GaussianBlur(image[rows], (0, 0), zoom * random.uniform(0.5, 1.5))
        return sample | dict(img=image, heads=heads)


@TRANSFORMS.register_module()
class PoorLight(OccasionalTransform):
    """Uneven shade or night, with a sensor's noise and few tones, partly made up by gain."""

    def change(self, sample: dict) -> dict:
        height, width = sample["img"].shape[:2]
        darkening = log_uniform(1.5, 12)
        shade = random.lognormal(0, random.uniform(0, 0.5), (3, 3)).astype(np.float32)
        light = cv2.resize(shade, (width, height))[..., None] / darkening
        dark = np.rint(sample["img"] * light + random.uniform(0, 1) * gaussian_noise(height, width))
        gain = max(1, darkening / log_uniform(1, 4))
        return sample | dict(img=(dark * gain).clip(0, 255).astype(np.uint8))


@TRANSFORMS.register_module()
class TightFrame(RGBTransform):
    """Pads over all but the surroundings of a crop's largest head, which may be cut by the edge."""

    needs_heads = True

    def __init__(self, probability: float) -> None:
        self.probability = probability

    def change(self, sample: dict) -> dict:
        heads = sample["heads"][sample["heads"].within(0, len(sample["img"]))]
        if not (len(heads) and chance(self.probability)):
            return sample
        largest = heads.extents.argmax()
        reach = heads.extents[largest] * np.exp(random.uniform(np.log(0.25), np.log(1.5), (2, 2)))
        corners = heads.points[largest] + reach * [[-1], [1]]
        (left, top), (right, bottom) = start, stop = corners.clip(0).astype(int)
        kept = np.zeros_like(sample["valid"])
        kept[top:bottom, left:right] = 1
        image = np.where(kept[..., None], sample["img"], np.array(PADDING_RGB, np.uint8))
        valid = sample["valid"] * kept
        return sample | dict(img=image, valid=valid, heads=heads[heads.within(start, stop)])
