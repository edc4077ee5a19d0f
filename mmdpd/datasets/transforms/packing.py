"""The last step of a pipeline, which gives the model's `inputs` and a `SegDataSample`."""

from typing import Self

import numpy as np
import torch
from mmengine.structures import PixelData
from mmseg.datasets import transforms as mmseg
from mmseg.structures import SegDataSample

from mmdpd.datasets.masks import MAX_RADIUS, RADIUS_PER_EXTENT, blob_pixels, draw_dots
from mmdpd.datasets.transforms.base import HeadTransform, valid_of
from mmdpd.datasets.transforms.loading import read_rgb, require_labels
from mmdpd.errors import InputError
from mmdpd.registry import TRANSFORMS


class CropSample(SegDataSample):
    def pin_memory(self) -> Self:
        """The loader calls this, so that no step waits for the maps to be copied to a GPU."""
        for maps in (self.gt_sem_seg, self.gt_maps):
            maps.set_data({name: values.pin_memory() for name, values in maps.items()})
        return self


@TRANSFORMS.register_module()
class PackTrainInputs(HeadTransform):
    """Draws the crop's mask, last, so that its blobs are apart at any scale.

    The sample has it as `gt_sem_seg`, and among the `gt_maps` that become a loss's `targets`.

    Args:
        max_radius: Of a blob, in the crop's pixels.
        radius_per_extent: A blob's radius as a share of its head's extent. IIM's is about 0.42.
        guessed_extents: Teach extents that are guessed from spacing too, and not only boxes'.
    """

    needs_heads = True

    def __init__(
        self,
        max_radius: float = MAX_RADIUS,
        radius_per_extent: float = RADIUS_PER_EXTENT,
        guessed_extents: bool = True,
    ) -> None:
        self.blobs, self.guessed_extents = (max_radius, radius_per_extent), guessed_extents

    def transform(self, sample: dict) -> dict:
        require_labels(sample)
        if sample.get("left_dataset"):
            raise InputError(
                "PackTrainInputs belongs in the dataset's own pipeline. Under a wrapper such as "
                "MultiImageMixDataset, use LoadAnnotations and PackSegInputs."
            )
        maps = self.draw(sample)
        labels = np.where(maps["weight"] > 0, maps["mask"] >= 0.5, 255)
        packed = CropSample(
            metainfo=dict(img_path=str(sample["img_path"]), img_shape=labels.shape),
            gt_sem_seg=PixelData(data=torch.from_numpy(labels[None])),
            gt_maps=PixelData(**{name: torch.from_numpy(m[None]) for name, m in maps.items()}),
        )
        planes = np.ascontiguousarray(sample["img"].transpose(2, 0, 1))
        return dict(inputs=torch.from_numpy(planes), data_samples=packed)

    def draw(self, sample: dict) -> dict[str, np.ndarray]:
        """Float32 maps of the crop's shape. A blob is 1, or a model-labelled head's score."""
        heads, weight = sample["heads"], valid_of(sample).astype(np.float32)
        pixels, owners = blob_pixels(heads, weight.shape[::-1], *self.blobs)
        mask, log_extent = np.zeros((2, *weight.shape), np.float32)
        mask.flat[pixels] = 1 if heads.scores is None else heads.scores[owners]
        if self.guessed_extents or sample["has_sizes"]:  # Where it stays 0, it carries no loss.
            log_extent.flat[pixels] = np.log(heads.extents)[owners]
        dots = draw_dots(heads, weight.shape[::-1])
        return dict(mask=mask * weight, weight=weight, log_extent=log_extent, dots=dots * weight)


@TRANSFORMS.register_module()
class PackSegInputs(mmseg.PackSegInputs):
    """MMSegmentation's, with the stored image's heads and what the metric needs to know of them."""

    def transform(self, sample: dict) -> dict:
        if "heads" not in sample:
            return super().transform(sample)
        packed = super().transform(sample)
        _describe(packed["data_samples"], sample | dict(scale=sample.get("enlargement", 1)))
        return packed


class PackWholeImage(HeadTransform):
    """What a dataset without a pipeline gives: the RGB array as it was read, and no mask."""

    def transform(self, sample: dict) -> dict:
        packed = SegDataSample(metainfo=dict(heads_only=True))
        return dict(inputs=read_rgb(sample), data_samples=_describe(packed, sample))


def _describe(packed: SegDataSample, sample: dict) -> SegDataSample:
    packed.gt_heads = sample.get("gt_heads", sample["heads"])
    packed.set_metainfo(
        {name: sample[name] for name in ("img_id", "sample_idx", "radius", "scale")}
    )
    packed.set_metainfo(dict(img_path=str(sample["img_path"])))
    return packed
