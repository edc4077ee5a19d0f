import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import torch
from torch import Tensor, nn

from mmdpd.models.decode_heads.threshold import binarize
from mmdpd.registry import MODELS

_TYPICAL_LOG_EXTENT = math.log(20)


@dataclass
class Maps:
    """What the locator says of a batch: fp32 maps of shape (B, 1, H, W).

    Attributes:
        log_extent: The room that a head takes, in log pixels, at the features' stride.
    """

    logits: Tensor
    confidence: Tensor
    threshold: Tensor
    log_extent: Tensor | None = None

    @cached_property
    def binary(self) -> Tensor:
        return binarize(self.confidence, self.threshold)

    def __getitem__(self, images: slice) -> Self:
        log_extent = None if self.log_extent is None else self.log_extent[images]
        return type(self)(
            self.logits[images], self.confidence[images], self.threshold[images], log_extent
        )


@MODELS.register_module()
class IIMHead(nn.Module):
    """A confidence map, and the threshold that cuts it into a blob a head.

    Args:
        decoder: Config of the part that gives a logit a pixel.
        threshold: Config of the threshold learner, or a fixed threshold.
        predict_extent: Also estimate how large heads look, which the automatic scale needs.
    """

    def __init__(
        self, in_channels: int, decoder: dict, threshold: dict | float, predict_extent: bool = False
    ) -> None:
        super().__init__()
        shared = dict(in_channels=in_channels)
        self.decoder = MODELS.build(decoder, default_args=shared)
        self.threshold = (
            MODELS.build(threshold, default_args=shared)
            if isinstance(threshold, dict)
            else threshold
        )
        self.extent = nn.Conv2d(in_channels, 1, 1) if predict_extent else None

    def forward(self, features: Tensor) -> Maps:
        logits = self.decoder(features).float()
        confidence = logits.sigmoid()
        if isinstance(self.threshold, nn.Module):
            threshold = self.threshold(features, confidence)
        else:
            threshold = torch.full_like(confidence, self.threshold)
        maps = Maps(logits, confidence, threshold)
        if self.extent is not None:
            maps.log_extent = self.extent(features).float() + _TYPICAL_LOG_EXTENT
        return maps
