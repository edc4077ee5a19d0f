"""The first and the last step of a data pipeline."""

from pathlib import Path

import numpy as np
import torch
from mmengine.structures import BaseDataElement

from mmdpd.datasets.masks import RADIUS_PER_EXTENT, blob_pixels, head_extents
from mmdpd.errors import InputError
from mmdpd.formats.images import read_image
from mmdpd.heads import Heads
from mmdpd.registry import TRANSFORMS


@TRANSFORMS.register_module()
class LoadTrainImage:
    """Decodes the image, and sizes each head while it still has all its neighbours.

    Args:
        cache_mb: Images are kept decoded until they fill this much memory, for each rank.
    """

    def __init__(self, cache_mb: int = 600) -> None:
        self.budget, self.used = cache_mb * 2**20, 0
        self.cache: dict[Path, dict] = {}

    def __call__(self, sample: dict) -> dict:
        path, heads = sample["img_path"], sample["heads"]
        if path in self.cache:
            return sample | self.cache[path]
        if heads is None:
            raise InputError(f"{path}: has no labels to train on. Choose another split.")
        image = _pixels(sample)
        sized = Heads.with_extents(heads.points, head_extents(heads), heads.scores)
        loaded = dict(img=image, heads=sized, has_sizes=bool((heads.extents > 0).all()))
        worker = torch.utils.data.get_worker_info()  # Each has a cache of its own.
        if self.used + image.nbytes <= self.budget / (worker.num_workers if worker else 1):
            self.used += image.nbytes
            self.cache[path] = loaded
        return sample | loaded


@TRANSFORMS.register_module()
class PackTrainInputs:
    """Draws the crop's mask, in which a blob is 1, or a model-labelled head's score.

    Args:
        max_radius: Of a blob, in the crop's pixels.
        radius_per_extent: A blob's radius as a share of its head's extent. IIM's is about 0.42.
        guessed_extents: Teach extents that are guessed from spacing too, and not only boxes'.
    """

    def __init__(
        self,
        max_radius: float = 8,
        radius_per_extent: float = RADIUS_PER_EXTENT,
        guessed_extents: bool = True,
    ) -> None:
        self.guessed_extents = guessed_extents
        self.max_radius, self.radius_per_extent = max_radius, radius_per_extent

    def __call__(self, sample: dict) -> dict:
        image, heads, valid = sample["img"], sample["heads"], sample["valid"]
        pixels, owners = blob_pixels(
            heads, image.shape[1::-1], self.max_radius, self.radius_per_extent
        )
        mask, weight, log_extent = maps = np.zeros((3, 1, *valid.shape), np.float32)
        weight[:] = valid
        mask.ravel()[pixels] = 1 if heads.scores is None else heads.scores[owners]
        mask *= weight
        if self.guessed_extents or sample["has_sizes"]:  # Where it stays 0, it carries no loss.
            log_extent.ravel()[pixels] = np.log(heads.extents)[owners]
        targets = zip(("mask", "weight", "log_extent"), torch.from_numpy(maps), strict=True)
        return dict(inputs=torch.from_numpy(image), data_samples=dict(targets))


class PackTestInputs:
    """The whole image, with what the metric needs to know of it."""

    def __call__(self, sample: dict) -> dict:
        facts = {name: sample[name] for name in ("img_id", "radius", "scale")}
        return dict(
            inputs=_pixels(sample),
            data_samples=BaseDataElement(metainfo=facts, gt_heads=sample["heads"]),
        )


def _pixels(sample: dict) -> np.ndarray:
    return sample["img"] if "img" in sample else read_image(sample["img_path"], sample["upright"])
