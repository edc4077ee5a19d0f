"""Drawn crowd scenes, for the demo and for tests: they need no download."""

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.registry import DATASETS

_SIZE_WH = (384, 288)


class _Camera(NamedTuple):
    head_radii: tuple[float, float]  # At the top and at the bottom of the frame.
    people: int
    light: tuple[float, float, float] = (1, 1, 1)
    haze: float = 0
    noise: float = 3


_CAMERAS = {
    "day": _Camera((3.5, 8), 90),
    "night": _Camera((3.5, 8), 60, light=(0.4, 0.45, 0.7), noise=9),
    "fog": _Camera((3.5, 8), 60, haze=0.55),
    "far": _Camera((2.2, 4.5), 260),
}


@DATASETS.register_module()
class GeneratedCrowdDataset(HeadDataset):
    """`count` scenes from one of the cameras day, night, fog and far; the same ones each time.

    Args:
        changes: To the camera's `head_radii`, `people`, `light`, `haze` or `noise`.
    """

    folder = ""

    def __init__(
        self, camera: str = "day", count: int = 16, changes: dict | None = None, **kwargs: Any
    ) -> None:
        if camera not in _CAMERAS:
            raise InputError(f"There is no generated camera {camera!r}. Use {', '.join(_CAMERAS)}.")
        self.camera, self.count = _CAMERAS[camera]._replace(**changes or {}), count
        super().__init__(**kwargs)

    def entries(self) -> list[Entry]:
        return [(Path(f"{number}.png"), heads) for number, (_, heads) in enumerate(self._scenes)]

    def load_data_list(self) -> list[dict]:
        rng = np.random.default_rng(self.splits.index(self.split))
        self._scenes = [_draw_scene(self.camera, rng) for _ in range(self.count)]
        items = super().load_data_list()
        return [
            {**item, "img": image} for item, (image, _) in zip(items, self._scenes, strict=True)
        ]


def _draw_scene(camera: _Camera, rng: np.random.Generator) -> tuple[np.ndarray, Heads]:
    ground = rng.uniform(120, 190) + rng.normal(0, 14, (6, 8, 1)) + rng.normal(0, 5, (6, 8, 3))
    image = cv2.resize(
        ground.clip(0, 255).astype(np.uint8), _SIZE_WH, interpolation=cv2.INTER_CUBIC
    )
    for corner in rng.integers(0, _SIZE_WH, (14, 2)):
        opposite = corner + rng.integers(4, 50, 2)
        cv2.rectangle(
            image, corner.tolist(), opposite.tolist(), rng.uniform(60, 220, 3).tolist(), -1
        )

    people = np.empty((0, 3))
    points = rng.integers(4, np.subtract(_SIZE_WH, 4), (camera.people, 2))
    for x, y in points[points[:, 1].argsort()].tolist():  # From the back to the front.
        radius = np.interp(y, (0, _SIZE_WH[1]), camera.head_radii) * rng.uniform(0.9, 1.1)
        if (np.hypot(*(people[:, :2] - (x, y)).T) > 2.3 * radius).all():
            _draw_person(image, x, y, radius, rng)
            people = np.vstack([people, (x, y, radius)])

    seen = image * np.multiply(camera.light, 1 - camera.haze) + 215 * camera.haze
    seen = seen + rng.normal(0, camera.noise, seen.shape)
    heads = Heads.from_sizes(people[:, :2], 2 * people[:, [2, 2]])
    return seen.clip(0, 255).astype(np.uint8), heads


def _draw_person(
    image: np.ndarray, x: int, y: int, radius: float, rng: np.random.Generator
) -> None:
    clothes = rng.uniform(20, 240, 3)
    skin = np.array([235, 185, 150]) * rng.uniform(0.45, 1)
    hair = np.array([90, 65, 45]) * rng.uniform(0.1, 1)
    # Centre below the head's, half width and half height, all in head radii.
    for colour, (drop, *axes) in (
        (clothes, (3, 1.6, 2.3)),
        (hair, (0, 1, 1.05)),
        (skin, (0.3, 0.7, 0.7)),
    ):
        shape = (x, y + drop * radius), (2 * axes[0] * radius, 2 * axes[1] * radius), 0
        cv2.ellipse(image, shape, colour.tolist(), -1, cv2.LINE_AA)
