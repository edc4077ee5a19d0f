"""Building a pipeline in which no transform can part the heads from their pixels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from mmcv import transforms as mmcv
from mmengine.dataset import Compose
from mmseg.datasets import transforms as mmseg

from mmdpd.datasets.transforms.base import HeadTransform, RGBTransform
from mmdpd.datasets.transforms.loading import LoadAnnotations
from mmdpd.errors import InputError
from mmdpd.registry import own_scope

_PHOTOMETRIC = (
    mmseg.AdjustGamma,
    mmseg.CLAHE,
    mmseg.PhotoMetricDistortion,
    mmseg.RGB2Gray,
    mmcv.RandomGrayscale,
)
_SAFE = (HeadTransform, LoadAnnotations, *_PHOTOMETRIC)
_WRAPPERS = (mmcv.Compose, mmcv.RandomApply, mmcv.RandomChoice)
_RESIZERS = (mmcv.RandomResize, mmcv.RandomChoiceResize, mmseg.ResizeShortestEdge)


def build_pipeline(configs: Sequence[Any]) -> list[Callable]:
    """A dataset's transforms. One that would give wrong labels is refused by name."""
    transforms = _build(configs)
    steps = list(_steps(transforms))
    needing = [step for step in steps if getattr(step, "needs_heads", False)]
    if not needing:  # The labels are a mask, which MMSegmentation's transforms move.
        return transforms
    if any(isinstance(step, mmseg.PackSegInputs) for step in steps):
        raise InputError(
            f"{type(needing[0]).__name__} changes the heads, but not the mask that PackSegInputs "
            "packs. End the pipeline with PackTrainInputs, which draws the mask last."
        )
    for step in steps:
        if _is_mmsegs(step) and not isinstance(step, _SAFE):
            raise InputError(
                f"{type(step).__name__} of {type(step).__module__} may change the image without "
                "its heads. Use Resize, RandomResize, RandomCrop, RandomFlip, RandomRotate or Pad "
                "by those bare names, and PackTrainInputs last; or else a pipeline of "
                "MMSegmentation's alone, with LoadAnnotations and PackSegInputs."
            )
    return [_on_a_copy(transform) for transform in transforms]


def build_photometric(configs: Sequence[Any]) -> Compose:
    """Transforms of which none moves a pixel."""
    transforms = _build(configs)
    for step in _steps(transforms):
        is_known = _is_mmsegs(step) or isinstance(step, HeadTransform)
        is_still = isinstance(step, (RGBTransform, *_PHOTOMETRIC))
        if (is_known and not is_still) or getattr(step, "needs_heads", False):
            raise InputError(
                f"{type(step).__name__} changes more than tones, so two views would not line up. "
                "Use photometric transforms, such as ColourJitter or PhotoMetricDistortion."
            )
    return Compose([_on_a_copy(transform) for transform in transforms])


def _build(configs: Sequence[Any]) -> list[Callable]:
    with own_scope():
        return Compose(configs).transforms


def _steps(transforms: Iterable[Callable]) -> Iterator[Callable]:
    """The transforms that do the work, taken out of their wrappers."""
    for transform in transforms:
        if isinstance(transform, _WRAPPERS):
            yield from _steps(transform)
        else:
            yield transform.resize if isinstance(transform, _RESIZERS) else transform


def _is_mmsegs(transform: Callable) -> bool:
    bases = [base for base in type(transform).__mro__ if base is not mmcv.BaseTransform]
    return any(base.__module__.startswith(("mmseg.", "mmcv.")) for base in bases)


def _on_a_copy(transform: Callable) -> Callable:
    is_photometric = any(isinstance(step, _PHOTOMETRIC) for step in _steps([transform]))
    return _OnACopy(transform) if is_photometric else transform


class _OnACopy(HeadTransform):
    """Some of MMSegmentation's write into the cached image, or give floats or a single channel."""

    def __init__(self, inner: Callable) -> None:
        self.inner = inner

    def transform(self, sample: dict) -> dict:
        sample = self.inner(sample | dict(img=sample["img"].copy()))
        image = np.atleast_3d(sample["img"].astype(np.uint8, copy=False))
        return sample | dict(img=image.repeat(3, 2) if image.shape[2] == 1 else image)
