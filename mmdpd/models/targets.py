"""Between MMSegmentation's samples and a loss's `targets`, which are maps of shape (B, 1, H, W)."""

from collections.abc import Sequence

import torch
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from torch import Tensor

from mmdpd.errors import InputError

IGNORED = 255  # The label of a pixel that carries no loss.


def stack_targets(samples: Sequence[SegDataSample], size_hw: Sequence[int]) -> dict[str, Tensor]:
    """`mask`, `weight` and any other map that the samples have, padded with zeros to one size."""
    each = [_maps_of(sample) for sample in samples]
    targets = {name: like.new_zeros(len(each), 1, *size_hw) for name, like in each[0].items()}
    for index, maps in enumerate(each):
        for name, stacked in targets.items():
            height, width = maps[name].shape[1:]
            stacked[index, :, :height, :width] = maps[name]
    return targets


def _maps_of(sample: SegDataSample) -> dict[str, Tensor]:
    if "gt_maps" in sample:
        return dict(sample.gt_maps.items())
    if "gt_sem_seg" not in sample:
        raise InputError(
            "The training pipeline draws no mask. End it with PackTrainInputs, or give it "
            "LoadAnnotations."
        )
    labels = sample.gt_sem_seg.data
    if ((labels > 1) & (labels != IGNORED)).any():
        raise InputError(
            f"{sample.get('seg_map_path') or sample.get('img_path')}: its mask has other labels "
            f"than 0 for background, 1 for head and {IGNORED} for ignored."
        )
    return dict(mask=(labels == 1).float(), weight=(labels != IGNORED).float())


def class_labels(mask: Tensor, weight: Tensor) -> Tensor:
    """0 for background, 1 for head and 255 for padding, as MMSegmentation's parts take them."""
    return torch.where(weight > 0, mask >= 0.5, IGNORED)


def as_samples(targets: dict[str, Tensor]) -> list[SegDataSample]:
    labels = class_labels(targets["mask"], targets["weight"])
    return [SegDataSample(gt_sem_seg=PixelData(data=each)) for each in labels]
