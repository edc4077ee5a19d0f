"""Drawn things that are not heads. Crowd photos hold few keyboards, grilles, carpets or signs."""

import string

import cv2
import numpy as np
from numpy import random

from mmdpd.datasets.transforms.base import OccasionalTransform
from mmdpd.datasets.transforms.chance import chance, log_uniform
from mmdpd.datasets.transforms.photometric import gaussian_noise
from mmdpd.registry import TRANSFORMS

_GLYPHS = list(string.ascii_letters + string.digits + "+=#%&@*")


@TRANSFORMS.register_module()
class PasteClutter(OccasionalTransform):
    """Covers some or all of a crop, and the heads there, with shapes, a lattice or a grain."""

    needs_heads = True

    def change(self, sample: dict) -> dict:
        image, valid, heads = sample["img"].copy(), sample["valid"].copy(), sample["heads"]
        side = len(image)
        extent = np.full(2, side) if chance(0.3) else random.randint(side // 3, side + 1, 2)
        left, top = start = random.randint(side - extent + 1)
        right, bottom = stop = start + extent
        draw = (_shapes, _lattice, _lattice, _grain)[random.randint(4)]
        image[top:bottom, left:right] = _roughen(draw(side))[top:bottom, left:right]
        valid[top:bottom, left:right] = 1
        return sample | dict(img=image, valid=valid, heads=heads[~heads.within(start, stop)])


def _shapes(side: int) -> np.ndarray:
    image = np.full((side, side, 3), 255 if chance(0.4) else _colour(), np.uint8)
    for _ in range(int(log_uniform(3, 150))):
        centre, size = random.randint(side, size=2).tolist(), log_uniform(6, 160)
        shape = centre, (size, size * log_uniform(0.5, 2)), random.uniform(0, 180)
        if chance(0.5):
            cv2.ellipse(
                image, shape, _colour(), -1 if chance(0.5) else 1 + int(size / 8), cv2.LINE_AA
            )
        elif chance(0.5):
            cv2.fillConvexPoly(image, cv2.boxPoints(shape).astype(int), _colour(), cv2.LINE_AA)
        else:
            _write(image, "".join(random.choice(_GLYPHS, 6)), centre, size / 2, _colour())
    return image


def _lattice(side: int) -> np.ndarray:
    """Keys, holes, seats or windows: a few cells, repeated and seen at a slant."""
    cell, count = 32, 4
    ground = _colour()
    face = _colour() if chance(0.6) else np.add(ground, random.uniform(-40, 40)).tolist()
    rim, ink, is_round, lettered = _colour(), _colour(), chance(0.4), chance(0.6)
    axes, shadow = (random.uniform(0.5, 0.95, 2) * cell).tolist(), random.uniform(-2, 2, 2)
    sheet: np.ndarray = np.full((cell * count, cell * count, 3), ground, np.uint8)
    for centre in (np.indices((count, count)).reshape(2, -1).T + 0.5) * cell:
        for colour, offset in ((rim, shadow), (face, 0)):
            shape = (centre + offset).tolist(), axes, 0
            if is_round:
                cv2.ellipse(sheet, shape, colour, -1, cv2.LINE_AA)
            else:
                cv2.fillConvexPoly(sheet, cv2.boxPoints(shape).astype(int), colour)
        if lettered:
            _write(sheet, random.choice(_GLYPHS), (centre + np.array([-7, 4])).astype(int), 11, ink)
    if chance(0.5):  # Staggered rows.
        rows = np.split(sheet, count)
        sheet = np.vstack([np.roll(row, i * cell // 2, axis=1) for i, row in enumerate(rows)])
    zoom = log_uniform(7, 56) / cell
    sheet = cv2.resize(
        sheet, None, fx=zoom, fy=zoom * log_uniform(0.5, 1.2), interpolation=cv2.INTER_AREA
    )
    view = np.eye(3) + random.normal(0, 1, (3, 3)) * [[0, 0.25, 50], [0.25, 0, 50], [3e-4, 6e-4, 0]]
    return cv2.warpPerspective(sheet, view, (side, side), borderMode=cv2.BORDER_WRAP)


def _grain(side: int) -> np.ndarray:
    """Carpet, gravel or leaves: noise of one coarseness, sometimes woven."""
    height, width = (side / log_uniform(1.5, 9) * random.uniform(0.7, 1.4, 2)).astype(int).clip(2)
    noise = gaussian_noise(height, width)
    noise = noise[..., :1] + noise * random.uniform(0, 0.4)
    if chance(0.5):
        noise += np.sin(np.tensordot(random.uniform(-3, 3, 2), np.indices((height, width)), 1))[
            ..., None
        ]
    grain = (_colour() + noise * log_uniform(6, 50)).clip(0, 255).astype(np.uint8)
    return cv2.resize(grain, (side, side), interpolation=cv2.INTER_CUBIC)


def _roughen(image: np.ndarray) -> np.ndarray:
    """Uneven light and a soft lens, without which a drawing is too easy to tell from a photo."""
    cells = random.randint(2, 24)
    light = cv2.resize(random.normal(0, log_uniform(3, 25), (cells, cells)), image.shape[1::-1])
    image = (image + light[..., None].astype(np.float32)).clip(0, 255).astype(np.uint8)
    return cv2.GaussianBlur(image, (0, 0), log_uniform(0.4, 1.8))


def _write(
    image: np.ndarray, text: str, corner_xy: np.ndarray, height: float, colour: list
) -> None:
    font, weight = cv2.FONT_HERSHEY_SIMPLEX, 1 + int(height / 15)
    cv2.putText(
        image, text, tuple(map(int, corner_xy)), font, height / 22, colour, weight, cv2.LINE_AA
    )


def _colour() -> list[float]:
    return (random.uniform(0, 255) + random.normal(0, log_uniform(3, 60), 3)).clip(0, 255).tolist()
