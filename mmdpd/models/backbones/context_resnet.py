from typing import Any

import torch.nn.functional as F
from mmseg.models.backbones import ResNet
from torch import Tensor, nn

from mmdpd.models.backbones.dinov2 import PATCH
from mmdpd.models.necks.layers import conv_bn_relu
from mmdpd.registry import MODELS

_STRIDE = 16  # Of the last stage.


@MODELS.register_module()
class ContextResNet(ResNet):
    """Three stages of a ResNet, to the last of which a transformer's view of the image is added.

    The ResNet says exactly where something is, and the transformer what it is.

    Args:
        context: Config of the transformer.
        token_stride: The input's pixels a token: 16, or 32 at a quarter of the cost.
        window: The most tokens a side that attend to each other.
        hidden: The width of the layer between the two networks.
    """

    def __init__(
        self,
        context: dict,
        token_stride: int = 32,
        window: int = 12,
        hidden: int = 512,
        **resnet: Any,
    ) -> None:
        super().__init__(**resnet)
        self.token_stride, self.window = token_stride, window
        self.context = MODELS.build(context)
        cells = token_stride // _STRIDE
        self.join = nn.Sequential(
            conv_bn_relu(self.context.channels, hidden, 1),
            nn.Conv2d(hidden, self.feat_dim * cells**2, 1),
            nn.PixelShuffle(cells),
        )

    def init_weights(self) -> None:
        super().init_weights()
        self.context.init_weights()  # Again, as the ResNet draws every convolution afresh.
        for parameter in self.join[1].parameters():
            nn.init.zeros_(parameter)  # So that a trained ResNet starts out undisturbed.

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        *finer, last = super().forward(images)
        return *finer, last + self.join(self._context_of(images))

    def _context_of(self, images: Tensor) -> Tensor:
        """The transformer's features, computed in even windows."""
        batch, _, height, width = images.shape
        rows, columns = height // self.token_stride, width // self.token_stride
        (down, tall), (across, wide) = (_even_parts(n, self.window) for n in (rows, columns))

        # Averaging first keeps fine detail from aliasing.
        shrunk = F.avg_pool2d(images, self.token_stride // _STRIDE)
        shrunk = F.interpolate(shrunk, (rows * PATCH, columns * PATCH), mode="bilinear")
        padding = 0, (across * wide - columns) * PATCH, 0, (down * tall - rows) * PATCH
        windows = F.pad(shrunk, padding).reshape(batch, 3, down, tall * PATCH, across, wide * PATCH)
        features = self.context(windows.permute(0, 2, 4, 1, 3, 5).flatten(0, 2))

        features = features.unflatten(0, (batch, down, across)).permute(0, 1, 4, 2, 5, 3)
        whole = features.reshape(batch, down * tall, across * wide, -1)
        return whole.narrow(1, 0, rows).narrow(2, 0, columns).permute(0, 3, 1, 2)


def _even_parts(length: int, longest: int) -> tuple[int, int]:
    """How many parts cover a length, and how long each is."""
    parts = (length + longest - 1) // longest
    return parts, (length + parts - 1) // parts
