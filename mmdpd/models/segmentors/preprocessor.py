from collections.abc import Collection, Iterable, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.model import BaseDataPreprocessor
from torch import Tensor

from mmdpd.pipeline.maps import PADDING_RGB, SIZE_MULTIPLE


class LocatorPreprocessor(BaseDataPreprocessor):
    """Stacks a batch as RGB of shape (B, 3, H, W), from 0 to 255, and pads it below and right.

    The locator normalises for itself, so that a model file needs nothing beside it.

    Args:
        joined: The names of hooks' batches that must be padded to the same size as the first.
    """

    def __init__(self, joined: Collection[str] = ()) -> None:
        super().__init__(non_blocking=torch.cuda.is_available())
        self.joined = joined

    def forward(self, data: dict, training: bool = False) -> dict:
        batches = {name: value for name, value in data.items() if isinstance(value, dict)}
        images = {name: _as_rgb(batch["inputs"]) for name, batch in {"": data, **batches}.items()}
        together = [image for name in ("", *self.joined) for image in images.get(name, ())]

        def prepared(name: str, batch: dict) -> dict[str, Any]:
            size_hw = _size_for(together if name in ("", *self.joined) else images[name])
            samples = self.cast_data(batch.get("data_samples"))
            for image, sample in zip(images[name], samples or (), strict=False):
                below, right = np.subtract(size_hw, image.shape[:2]).tolist()
                sample.set_metainfo(dict(img_padding_size=(0, right, 0, below)))
            return dict(inputs=_stack(images[name], size_hw).to(self.device), data_samples=samples)

        return prepared("", data) | {name: prepared(name, batch) for name, batch in batches.items()}


def _as_rgb(images: Iterable[Tensor | np.ndarray]) -> list[np.ndarray]:
    """Pipelines pack BGR tensors of shape (3, H, W). Without one, a dataset gives RGB arrays."""
    return [
        image if isinstance(image, np.ndarray) else cv2.merge(list(image.cpu().numpy()[::-1]))
        for image in images
    ]


def _size_for(images: Sequence[np.ndarray]) -> tuple[int, int]:
    height, width = (max(image.shape[axis] for image in images) for axis in (0, 1))
    return height + -height % SIZE_MULTIPLE, width + -width % SIZE_MULTIPLE


def _stack(images: Sequence[np.ndarray], size_hw: tuple[int, int]) -> Tensor:
    stacked = np.empty((len(images), *size_hw, 3), images[0].dtype)
    for place, image in zip(stacked, images, strict=True):
        height, width = image.shape[:2]
        place[:height, :width] = image
        place[height:] = place[:, width:] = PADDING_RGB
    return torch.from_numpy(stacked).permute(0, 3, 1, 2)
