from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdpd.models.backbones.pretrained import load_pretrained
from mmdpd.models.necks.concat_fpn import ConcatFPN
from mmdpd.registry import MODELS

_BLOCKS = ((64, 64), (128, 128), (256, 256, 256), (512, 512, 512), (512, 512, 512))


class _VGG16BN(nn.Module):
    """VGG-16's convolutions, numbered as in torchvision's and timm's weights."""

    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential()
        self.block_ends = []
        width = 3
        for block in _BLOCKS:
            if len(self.features):
                self.features.append(nn.MaxPool2d(2))
            for channels in block:
                self.features.append(nn.Conv2d(width, channels, 3, padding=1))
                self.features.append(nn.BatchNorm2d(channels))
                self.features.append(nn.ReLU(inplace=True))
                width = channels
            self.block_ends.append(len(self.features))

    def forward(self, images: Tensor) -> list[Tensor]:
        """The outputs of conv3_3, conv4_3 and conv5_3."""
        stages, features = [], images
        for depth, layer in enumerate(self.features, 1):
            features = layer(features)
            if depth in self.block_ends[2:]:
                stages.append(features)
        return stages


@MODELS.register_module()
class VGGFPN(BaseModule):
    """The paper's encoder: VGG-16 with BN and a feature pyramid: 768 channels at stride 4.

    Args:
        pretrained: A file or a Hugging Face repository with VGG's weights, for use outside a
            locator, which has `backbone_weights`.
    """

    def __init__(self, pretrained: str | None = None, init_cfg: dict | None = None) -> None:
        super().__init__(init_cfg)
        self.pretrained = pretrained
        self.trunk = _VGG16BN()
        self.fpn = ConcatFPN(in_channels=(256, 512, 512))
        self.stage_names = [f"trunk.features.{end - 1}" for end in self.trunk.block_ends]

    def init_weights(self) -> None:
        super().init_weights()
        if self.pretrained:
            load_pretrained(self, self.pretrained)

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return self.fpn(self.trunk(images))
