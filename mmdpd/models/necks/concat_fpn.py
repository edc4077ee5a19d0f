from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mmdpd.models.necks.layers import conv_bn_relu, upsample_to
from mmdpd.registry import MODELS


@MODELS.register_module()
class ConcatFPN(nn.Module):
    """IIM's feature pyramid: every level, brought to the finest one's stride and concatenated."""

    def __init__(self, in_channels: Sequence[int], channels: int = 256) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(conv_bn_relu(c, channels, 1) for c in in_channels)
        self.outputs = nn.ModuleList(conv_bn_relu(channels, channels, 3) for _ in in_channels)

    def forward(self, stages: Sequence[Tensor]) -> tuple[Tensor]:
        levels = [lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)]
        for i in reversed(range(len(levels) - 1)):
            levels[i] = levels[i] + upsample_to(levels[i + 1], levels[i])
        finest, *rest = (output(level) for output, level in zip(self.outputs, levels, strict=True))
        return (torch.cat([finest, *(upsample_to(level, finest) for level in rest)], dim=1),)
