"""The first steps of a pipeline. Those with MMSegmentation's names serve its datasets as ever."""

from pathlib import Path

import numpy as np
import torch
from mmcv import transforms as mmcv
from mmseg.datasets import transforms as mmseg

from mmdpd.datasets.masks import MAX_RADIUS, RADIUS_PER_EXTENT, blob_pixels, head_extents
from mmdpd.datasets.transforms.base import HeadTransform, swap_channels
from mmdpd.errors import InputError
from mmdpd.formats.images import read_image
from mmdpd.heads import Heads
from mmdpd.pipeline.exposure import brightened
from mmdpd.registry import TRANSFORMS


@TRANSFORMS.register_module()
class LoadImageFromFile(HeadTransform, mmcv.LoadImageFromFile):
    """Decodes the image, turned as its labels are, and sizes each head among all its neighbours."""

    def transform(self, sample: dict) -> dict | None:
        if "heads" not in sample:
            return super().transform(sample)
        loaded = _load(sample)
        return sample | loaded | (dict(img=np.float32(loaded["img"])) if self.to_float32 else {})


@TRANSFORMS.register_module()
class LoadTrainImage(HeadTransform):
    """As `LoadImageFromFile`, with a cache.

    Args:
        cache_mb: Images are kept decoded until they fill this much memory, for each rank.
        brighten_to: As in `test_cfg`, for a model that will see dark images brightened.
    """

    def __init__(self, cache_mb: int = 600, brighten_to: float = 0) -> None:
        self.brighten_to = brighten_to
        self.budget, self.used = cache_mb * 2**20, 0
        self.cache: dict[Path, dict] = {}

    def transform(self, sample: dict) -> dict:
        path = sample["img_path"]
        if path in self.cache:
            return sample | self.cache[path]
        require_labels(sample)
        loaded = _load(sample)
        loaded["img"] = brightened(loaded["img"], self.brighten_to)
        worker = torch.utils.data.get_worker_info()  # Each has a cache of its own.
        if self.used + loaded["img"].nbytes <= self.budget / (worker.num_workers if worker else 1):
            self.used += loaded["img"].nbytes
            self.cache[path] = loaded
        return sample | loaded


@TRANSFORMS.register_module()
class LoadAnnotations(mmseg.LoadAnnotations):
    """Draws the whole image's mask, which MMSegmentation's transforms then move as any other.

    Args:
        max_radius, radius_per_extent: As for `PackTrainInputs`, but in the stored image's pixels.
    """

    def __init__(
        self,
        max_radius: float = MAX_RADIUS,
        radius_per_extent: float = RADIUS_PER_EXTENT,
        **mmsegs: object,
    ) -> None:
        super().__init__(**mmsegs)
        self.blobs = max_radius, radius_per_extent

    def transform(self, sample: dict) -> dict:
        if "heads" not in sample:
            return super().transform(sample)
        if sample["gt_heads"] is None:
            return sample
        mask = np.zeros(sample["ori_shape"], np.uint8)
        mask.flat[blob_pixels(sample["gt_heads"], mask.shape[::-1], *self.blobs)[0]] = 1
        return sample | dict(gt_seg_map=mask, seg_fields=["gt_seg_map"])


def read_rgb(sample: dict) -> np.ndarray:
    """The image of a dataset's entry. One that was generated is in the entry itself."""
    return sample["img"] if "img" in sample else read_image(sample["img_path"], sample["upright"])


def require_labels(sample: dict) -> None:
    if sample["heads"] is None:
        raise InputError(f"{sample['img_path']}: has no labels to train on. Choose another split.")


def _load(sample: dict) -> dict:
    image, heads = swap_channels(read_rgb(sample)), sample["heads"]
    loaded = dict(img=image, img_shape=image.shape[:2], ori_shape=image.shape[:2], gt_heads=heads)
    loaded["enlargement"] = sample["scale"]  # `Resize` takes the key `scale` for itself.
    if heads is not None:
        loaded["heads"] = Heads.with_extents(heads.points, head_extents(heads), heads.scores)
        loaded["has_sizes"] = bool((heads.extents > 0).all())
    return loaded
