"""A harder look at the same crops, for methods that ask a locator to agree with itself."""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine.dataset import Compose
from torch import Tensor, nn

from mmdpd.registry import MODELS, TRANSFORMS


@MODELS.register_module()
class StrongView(nn.Module):
    """Changes how 8-bit crops of shape (B, H, W, 3) look. With no arguments it changes nothing.

    Args:
        transforms: Configs of photometric transforms, such as `ColourJitter`.
    """

    def __init__(self, transforms: Sequence[dict] = ()) -> None:
        super().__init__()
        self.transforms = Compose([TRANSFORMS.build(transform) for transform in transforms])

    def forward(self, images: Tensor) -> Tensor:
        if not self.transforms.transforms:
            return images
        changed = [self.transforms(dict(img=image))["img"] for image in images.cpu().numpy()]
        return torch.from_numpy(np.stack(changed)).to(images.device)
