"""A locator as one of MMSegmentation's segmentors."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from mmseg.models.segmentors import BaseSegmentor
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from mmdpd.heads import Heads, resize_and_flip
from mmdpd.models.forward import TorchForward
from mmdpd.models.precision import autocast
from mmdpd.models.segmentors.locator import IIMLocator
from mmdpd.models.segmentors.preprocessor import LocatorPreprocessor
from mmdpd.pipeline.maps import remembering
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.registry import MODELS, own_scope


class LocatorSegmentor(BaseSegmentor):
    """All but the loss. Its inputs are RGB of shape (B, 3, H, W), from 0 to 255.

    Args:
        locator: Config of the network.
        test_cfg: The arguments of `Pipeline`.
    """

    num_classes = out_channels = 2
    align_corners = False

    def __init__(self, locator: dict, test_cfg: dict) -> None:
        super().__init__(LocatorPreprocessor())
        with own_scope():
            self.locator: IIMLocator = MODELS.build(locator)
        self.test_cfg, self.pipeline = test_cfg, Pipeline(**test_cfg)
        self._frozen: TorchForward | None = None

    @property
    def backbone(self) -> nn.Module:
        return self.locator.backbone

    @property
    def neck(self) -> nn.Module | None:
        return self.locator.neck

    @property
    def decode_head(self) -> nn.Module:
        return self.locator.head

    def extract_feat(self, inputs: Tensor) -> tuple[Tensor]:
        return (self.locator.encode(inputs.permute(0, 2, 3, 1)),)

    def encode_decode(self, inputs: Tensor, batch_data_samples: Any = None) -> Tensor:
        """Background's and head's logits, from one pass: no scales, and no tiles."""
        with autocast(inputs.device):
            return self.locator(inputs.permute(0, 2, 3, 1)).class_logits()

    _forward = encode_decode

    def predict(
        self, inputs: Tensor, data_samples: list[SegDataSample] | None = None
    ) -> list[SegDataSample]:
        """Gives each sample `pred_heads` and, unless it is `heads_only`, `pred_sem_seg`."""
        samples = data_samples or [SegDataSample() for _ in inputs]
        for image, sample in zip(inputs.permute(0, 2, 3, 1), samples, strict=True):
            _, right, _, below = sample.pop("img_padding_size", (0, 0, 0, 0))
            unpadded = image[: image.shape[0] - below, : image.shape[1] - right]
            self._predict(np.ascontiguousarray(unpadded.byte().cpu()), sample)
        return samples

    def _predict(self, image: np.ndarray, sample: SegDataSample) -> None:
        self._frozen = self._frozen or TorchForward(self.locator)
        sample.set_metainfo(dict(ori_shape=sample.get("ori_shape", image.shape[:2])))
        pipeline = self.pipeline.enlarged(sample.get("scale", 1))
        with_masks = not sample.get("heads_only")
        forward = remembering(self._frozen) if with_masks else self._frozen
        sample.pred_heads = _as_loaded(pipeline.locate(image, forward), image, sample)
        if with_masks:
            maps = pipeline.maps(image, forward)
            logits = torch.from_numpy(np.stack([maps.threshold, maps.confidence])).logit(1e-6)
            self.postprocess_result(logits[None], [sample])

    # The copy that predicts is made afresh after a change of mode, of weights or of device.

    def train(self, mode: bool = True) -> Self:
        self._frozen = None
        return super().train(mode)

    def _load_from_state_dict(self, *args: Any, **kwargs: Any) -> None:
        self._frozen = None
        super()._load_from_state_dict(*args, **kwargs)

    def _apply(self, fn: Callable, recurse: bool = True) -> Self:
        self._frozen = None
        return super()._apply(fn, recurse)


def _as_loaded(heads: Heads, image: np.ndarray, sample: SegDataSample) -> Heads:
    """The heads in the image as it was before a test pipeline resized or flipped it."""
    flip = sample.flip_direction if sample.get("flip") else None
    return heads.transformed(resize_and_flip(image.shape[1::-1], sample.ori_shape[1::-1], flip))
