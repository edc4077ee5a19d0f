"""A harder look at the same crops, for methods that ask a locator to agree with itself."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from mmdpd.datasets.transforms.base import swap_channels
from mmdpd.datasets.transforms.checking import build_photometric
from mmdpd.registry import MODELS


@MODELS.register_module()
class StrongView(nn.Module):
    """Changes how RGB crops of shape (B, H, W, 3) look. With no arguments it changes nothing.

    Args:
        transforms: Configs of photometric transforms, such as `ColourJitter`.
    """

    def __init__(self, transforms: Sequence[dict] = ()) -> None:
        super().__init__()
        self.transforms = build_photometric(transforms)

    def forward(self, images: Tensor) -> Tensor:
        if not self.transforms.transforms:
            return images
        samples = (dict(img=swap_channels(image)) for image in images.cpu().numpy())
        changed = [swap_channels(self.transforms(sample)["img"]) for sample in samples]
        return torch.from_numpy(np.stack(changed)).to(images.device)
