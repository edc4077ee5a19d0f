from collections.abc import Sequence

import torch
from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.models.backbones.pooling import speed_up_pools
from mmdpd.models.backbones.pretrained import load_pretrained
from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.pipeline.maps import IMAGENET_MEAN, IMAGENET_STD
from mmdpd.registry import MODELS


@MODELS.register_module()
class IIMLocator(nn.Module):
    """The network that finds heads. It knows nothing of how it is trained.

    Args:
        backbone: Config of any MMSegmentation backbone.
        neck: Config of the part that makes one feature map of the backbone's stages.
        backbone_weights: A file or a Hugging Face repository to start the backbone from.
        mean, std: Of the RGB channels, on a scale of 0 to 255.
    """

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        backbone: dict,
        head: dict,
        neck: dict | None = None,
        backbone_weights: str | None = None,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
    ) -> None:
        super().__init__()
        self.backbone = MODELS.build(backbone)
        speed_up_pools(self.backbone)
        self.neck = MODELS.build(neck) if neck else nn.Identity()
        self.head = MODELS.build(head)
        self.backbone_weights = backbone_weights
        self.register_buffer("mean", torch.tensor(mean), persistent=False)
        self.register_buffer("std", torch.tensor(std), persistent=False)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def init_weights(self) -> None:
        if hasattr(self.backbone, "init_weights"):
            self.backbone.init_weights()
        if self.backbone_weights:
            load_pretrained(self.backbone, self.backbone_weights)

    def stages(self) -> list[nn.Module]:
        """The modules that end the backbone's stages, earliest first, for a method to hook."""
        # mmseg's ResNets name theirs in `res_layers`.
        names = getattr(self.backbone, "stage_names", getattr(self.backbone, "res_layers", None))
        if names is None:
            raise InputError(f"Give {type(self.backbone).__name__} a list of `stage_names`.")
        return [self.backbone.get_submodule(name) for name in names]

    def encode(self, images: Tensor) -> Tensor:
        """Features of RGB images of shape (B, H, W, 3), on a scale of 0 to 255."""
        # A whole row at a time is four times as fast as three values at a time.
        mean, std = (rgb.repeat(images.shape[2], 1) for rgb in (self.mean, self.std))
        normalised = (images - mean).div_(std).permute(0, 3, 1, 2)
        return self.neck(self.backbone(normalised))

    def decode(self, features: Tensor) -> Maps:
        return self.head(features)

    def forward(self, images: Tensor) -> Maps:
        return self.decode(self.encode(images))
