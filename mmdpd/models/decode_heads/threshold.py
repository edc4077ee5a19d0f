"""Learned thresholds, and binarisation that they can be learned through."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.registry import MODELS

_STRIDE = 8
_POOL = 15


def binarize(confidence: Tensor, threshold: Tensor) -> Tensor:
    """confidence ≥ threshold. A gradient g passes as 0.2·g to the one and −g to the other."""
    surrogate = 0.2 * confidence - threshold
    return (confidence >= threshold).float() + (surrogate - surrogate.detach())


@MODELS.register_module()
class ThresholdLearner(nn.Module):
    """IIM's pixel-wise threshold, from 0.2 to 0.7. It sends no gradient back to its inputs.

    Args:
        channels: The widths of its 3×3 convolutions.
        gain: The slope of the final sigmoid.
    """

    def __init__(
        self, in_channels: int, channels: Sequence[int] = (256, 128, 64), gain: float = 10
    ) -> None:
        super().__init__()
        self.convolutions = nn.Sequential()
        for width, next_width in pairwise([in_channels, *channels]):
            self.convolutions.append(nn.Conv2d(width, next_width, 3, padding=1, bias=False))
            self.convolutions.append(nn.PReLU())
        self.projection = nn.Conv2d(channels[-1], 1, 1, bias=False)
        self.gain = gain

    def forward(self, features: Tensor, confidence: Tensor) -> Tensor:
        sampled = confidence.detach()[..., ::_STRIDE, ::_STRIDE].to(features.dtype)
        weighted = F.interpolate(features.detach(), sampled.shape[2:], mode="nearest") * sampled
        # IIM pools, projects and pools. All three are linear, and one channel is cheaper to pool.
        z = _mean_pool(_mean_pool(self.projection(self.convolutions(weighted)).float()))
        # IIM's 0.2 + 1 / (2 + exp(-gain·z)), in a form that can't overflow.
        threshold = 0.2 + 0.5 * torch.sigmoid(self.gain * z + math.log(2))
        return F.interpolate(threshold, confidence.shape[2:], mode="nearest")


@MODELS.register_module()
class DPDGeneratorHead(ThresholdLearner):
    """DPD's proxy domain generator: a second threshold learner, from random weights."""


def _mean_pool(values: Tensor) -> Tensor:
    """A 15×15 mean that counts its zero padding, as a row pass and a column pass."""
    rows = F.avg_pool2d(F.pad(values, [_POOL // 2] * 4), (1, _POOL), stride=1)
    return F.avg_pool2d(rows, (_POOL, 1), stride=1)
