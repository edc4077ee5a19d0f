"""Heads that give a density: a map whose sum over any region is the number of heads in it."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from torch import Tensor, nn

from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.necks.layers import conv_bn_relu
from mmdpd.registry import MODELS, own_scope

_MASK_HEIGHT = 0.3  # Of a lone head's peak. It makes masks and pictures, and no heads.


class BaseDensityHead(BaseDecodeHead):
    """Its loss knows the Gaussian that a head is drawn as, and so a lone head's `peak`."""

    def __init__(self, in_channels: int | Sequence[int], loss: dict, **base: Any) -> None:
        fixed = dict(channels=1, num_classes=2, dropout_ratio=0, loss_decode=loss, init_cfg=None)
        with own_scope():
            super().__init__(in_channels, **fixed, **base, out_channels=2)
        del self.conv_seg
        self.peak = self.loss_decode.gaussian.peak

    def as_maps(self, heights: Tensor, stride: int, levels: Tensor | None = None) -> Maps:
        """From a density as a share of a lone head's peak, which up to 1 is the confidence."""
        confidence = F.interpolate(heights, scale_factor=stride, mode="bilinear").clamp(max=1)
        return Maps(
            confidence.logit(1e-6),
            confidence,
            torch.full_like(confidence, _MASK_HEIGHT),
            density=heights * (self.peak * stride**2),
            levels=levels,
        )


class Counter(nn.Conv2d):
    """A density's last layer. It works in fp32, or the top of a peak would be flat."""

    def __init__(self, in_channels: int) -> None:
        super().__init__(in_channels, 1, 1, bias=False)
        # Its inputs are never negative, so from a negative start its ReLU might never open.
        nn.init.uniform_(self.weight, 0, 0.5 / in_channels)

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return super().forward(features.float()).relu()


@MODELS.register_module()
class DensityHead(BaseDensityHead):
    """A plain density at stride 4, for the `otm` decoder.

    Args:
        channels: The width of its one hidden layer.
        sigma, window: Of the Gaussian that a head is drawn as, in pixels.
        background: As for `DensityLoss`.
    """

    stride = 4

    def __init__(
        self,
        in_channels: int,
        channels: int = 32,
        sigma: float = 4,
        window: int = 21,
        background: float = 0.1,
        in_index: int = 0,
    ) -> None:
        loss = dict(type="DensityLoss", sigma=sigma, window=window, background=background)
        super().__init__(in_channels, loss, in_index=in_index)
        self.counter = nn.Sequential(conv_bn_relu(in_channels, channels, 3), Counter(channels))

    def forward(self, features: Tensor) -> Maps:
        return self.as_maps(self.counter(features), self.stride)
