"""From features to a logit a pixel. A decoder enlarges by its `stride`, or else by 4."""

from torch import nn

from mmdpd.models.necks.layers import conv_bn_relu
from mmdpd.registry import MODELS


@MODELS.register_module()
class DeconvDecoder(nn.Sequential):
    """IIM's decoder: two transposed convolutions."""

    def __init__(self, in_channels: int) -> None:
        super().__init__(
            conv_bn_relu(in_channels, in_channels, 1),
            nn.ConvTranspose2d(in_channels, 64, 4, stride=2, padding=1),
            nn.ReLU(inplace=True),
            nn.ConvTranspose2d(64, 1, 4, stride=2, padding=1),
        )


@MODELS.register_module()
class ShuffleDecoder(nn.Sequential):
    """One convolution, whose channels are the pixels of each `stride` × `stride` cell."""

    def __init__(self, in_channels: int, stride: int = 4) -> None:
        convolution = nn.Conv2d(in_channels, stride**2, 3, padding=1)
        assert convolution.bias is not None
        nn.init.constant_(convolution.bias, -3)  # About 5% of pixels are heads.
        super().__init__(convolution, nn.PixelShuffle(stride))
        self.stride = stride
