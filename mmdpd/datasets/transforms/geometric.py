"""MMSegmentation's geometric transforms under their own names, moving the heads too.

`RandomResize`, `RandomChoiceResize` and `ResizeShortestEdge` work through `Resize`.
"""

from typing import Any

import cv2
import numpy as np
from mmcv import transforms as mmcv
from mmseg.datasets import transforms as mmseg

from mmdpd.datasets.masks import draw_mask
from mmdpd.datasets.transforms.base import HeadTransform, valid_of, warp_valid
from mmdpd.heads import resize_and_flip
from mmdpd.registry import TRANSFORMS


class _MovesHeads(HeadTransform):
    def affine(self, sample: dict, before_wh: np.ndarray, after_wh: np.ndarray) -> np.ndarray:
        """The 2×3 map of pixel centres that was just applied to the image."""
        raise NotImplementedError

    def transform(self, sample: dict) -> dict:
        if sample.get("heads") is None:
            return super().transform(sample)
        valid, before_wh = valid_of(sample), sample["img"].shape[1::-1]
        sample = super().transform(dict(sample))
        after_wh = sample["img"].shape[1::-1]
        affine = self.affine(sample, np.array(before_wh), np.array(after_wh))
        heads = sample["heads"].transformed(affine)
        return sample | dict(heads=heads, valid=warp_valid(valid, affine, after_wh))


@TRANSFORMS.register_module()
class Resize(_MovesHeads, mmseg.Resize):
    def affine(self, sample: dict, before_wh: np.ndarray, after_wh: np.ndarray) -> np.ndarray:
        return resize_and_flip(before_wh, after_wh)


@TRANSFORMS.register_module()
class RandomFlip(_MovesHeads, mmseg.RandomFlip):
    def affine(self, sample: dict, before_wh: np.ndarray, after_wh: np.ndarray) -> np.ndarray:
        return resize_and_flip(before_wh, after_wh, sample["flip_direction"])


@TRANSFORMS.register_module()
class RandomRotate(_MovesHeads, mmseg.RandomRotate):
    def generate_degree(self) -> tuple[bool, float]:
        rotates, degrees = super().generate_degree()
        self.degrees = degrees if rotates else 0
        return rotates, degrees

    def affine(self, sample: dict, before_wh: np.ndarray, after_wh: np.ndarray) -> np.ndarray:
        centre_xy = self.center or ((before_wh - 1) / 2).tolist()
        affine = cv2.getRotationMatrix2D(centre_xy, -self.degrees, 1)
        affine[:, 2] += (after_wh - before_wh) / 2
        return affine


@TRANSFORMS.register_module()
class RandomCrop(_MovesHeads, mmseg.RandomCrop):
    def crop_bbox(self, sample: dict) -> Any:
        if self.cat_max_ratio < 1 and "gt_seg_map" not in sample:
            mask = draw_mask(sample["heads"], sample["img"].shape[1::-1])
            sample = sample | dict(gt_seg_map=mask)
        self.top, _, self.left, _ = box = super().crop_bbox(sample)
        return box

    def affine(self, sample: dict, before_wh: np.ndarray, after_wh: np.ndarray) -> np.ndarray:
        return np.column_stack([np.eye(2), (-self.left, -self.top)])


@TRANSFORMS.register_module()
class Pad(_MovesHeads, mmcv.Pad):
    def affine(self, sample: dict, before_wh: np.ndarray, after_wh: np.ndarray) -> np.ndarray:
        return np.eye(2, 3)
