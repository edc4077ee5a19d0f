from collections.abc import Sequence

import torch
import torch.nn.functional as F
from mmengine.model import BaseModule
from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.models.backbones.pooling import speed_up_pools
from mmdpd.models.backbones.pretrained import load_pretrained
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.released import statistics
from mmdpd.pipeline.maps import IMAGENET_MEAN, IMAGENET_STD, SIZE_MULTIPLE
from mmdpd.registry import MODELS


@MODELS.register_module()
class IIMLocator(BaseModule):
    """The network that finds heads. It knows nothing of how it is trained.

    Args:
        backbone: Config of any MMSegmentation backbone.
        head: Config of a `BaseDecodeHead` whose `forward` takes the features. If it has a `stride`,
            they are brought to that.
        neck: Config of any MMSegmentation neck, or one of ours.
        backbone_weights: A file or a Hugging Face repository to start the backbone from.
        mean, std: Of the RGB channels, on a scale of 0 to 255.
        released_for: For IIM's released weights, the dataset whose mean and std they expect.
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
        released_for: str | None = None,
    ) -> None:
        super().__init__()
        self.backbone = MODELS.build(backbone)
        speed_up_pools(self.backbone)
        self.neck = MODELS.build(neck) if neck else None
        self.head = MODELS.build(head)
        if hasattr(self.head, "conv_seg"):
            raise InputError(
                f"{type(self.head).__name__} has no threshold, so it can't be a locator's head. "
                "Make it model.auxiliary_head, or the decode head of an EncoderDecoder."
            )
        self.backbone_weights = backbone_weights
        mean, std = statistics(released_for) if released_for else (mean, std)
        # IIM's are stored with the weights, so that no config can run those with other colours.
        self.register_buffer("mean", torch.tensor(mean), persistent=bool(released_for))
        self.register_buffer("std", torch.tensor(std), persistent=bool(released_for))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def init_weights(self) -> None:
        super().init_weights()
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
        return self.encode_levels(images)[0]

    def encode_levels(self, images: Tensor) -> tuple[Tensor, Sequence[Tensor]]:
        """The features, and the neck's levels; or, if it gives only one, the backbone's stages."""
        # A whole row at a time is four times as fast as three values at a time.
        mean, std = (rgb.repeat(images.shape[2], 1) for rgb in (self.mean, self.std))
        stages = self.backbone((images - mean).div_(std).permute(0, 3, 1, 2))
        levels = _as_levels(stages if self.neck is None else self.neck(stages))
        features = self.head._transform_inputs(levels)
        if isinstance(features, Tensor):
            features = self._fit_to_head(features, images.shape[1:3])
        return features, levels if len(levels) > 1 else _as_levels(stages)

    def _fit_to_head(self, features: Tensor, image_hw: Sequence[int]) -> Tensor:
        if features.shape[1] != self.head.in_channels:
            raise InputError(
                f"The head's in_channels is {self.head.in_channels}, but the level that it reads "
                f"(in_index {self.head.in_index}) has {features.shape[1]} channels."
            )
        stride, size_hw = getattr(self.head, "stride", None), tuple(features.shape[2:])
        if stride is None or size_hw == (wanted := tuple(side // stride for side in image_hw)):
            return features
        if image_hw[0] % size_hw[0] or SIZE_MULTIPLE % (image_hw[0] // size_hw[0]):
            raise InputError(
                f"{type(self.backbone).__name__} makes {size_hw[0]} rows of features from "
                f"{image_hw[0]} of pixels. Their stride must divide {SIZE_MULTIPLE}: for a "
                "transformer, set a patch size of 8, 16 or 32."
            )
        return F.interpolate(features, wanted, mode="bilinear")

    def decode(self, features: Tensor) -> Maps:
        return self.head(features)

    def forward(self, images: Tensor) -> Maps:
        return self.decode(self.encode(images))


def _as_levels(output: Tensor | Sequence[Tensor]) -> Sequence[Tensor]:
    return (output,) if isinstance(output, Tensor) else output
