from collections.abc import Sequence

from torch import Tensor, nn

from mmdpd.models.necks.layers import conv_bn_relu, upsample_to
from mmdpd.registry import MODELS


@MODELS.register_module()
class LightFPN(nn.Module):
    """A top-down path that narrows as it gets finer, and gives only its finest level.

    Args:
        in_channels: The backbone's stages, finest first.
        channels: The width at the finest stage. It doubles with each coarser one.
    """

    def __init__(self, in_channels: Sequence[int], channels: int = 64) -> None:
        super().__init__()
        widths = [channels * 2**level for level in range(len(in_channels) - 1)]
        self.top = conv_bn_relu(in_channels[-1], widths[-1], 1)
        self.laterals = nn.ModuleList(
            conv_bn_relu(stage, width, 1) for stage, width in zip(in_channels, widths, strict=False)
        )
        self.outputs = nn.ModuleList(
            conv_bn_relu(width, max(width // 2, channels), 3) for width in widths
        )

    def forward(self, stages: Sequence[Tensor]) -> tuple[Tensor]:
        features = self.top(stages[-1])
        for i in reversed(range(len(self.laterals))):
            lateral = self.laterals[i](stages[i])
            features = self.outputs[i](lateral + upsample_to(features, lateral))
        return (features,)
