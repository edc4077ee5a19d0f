"""A harder look at the same crops, for methods that ask a locator to agree with itself."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from mmengine.dataset import Compose
from torch import Tensor, nn

from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.pipeline.maps import PADDING_RGB
from mmdpd.registry import MODELS, TRANSFORMS


@MODELS.register_module()
class StrongView(nn.Module):
    """Changes how 8-bit crops of shape (B, H, W, 3) look. With no arguments it changes nothing.

    Args:
        transforms: Configs of photometric transforms, such as `ColourJitter`.
        zoom: The range of a log-uniform zoom about each crop's centre, which `with_maps` adds.
    """

    def __init__(
        self, transforms: Sequence[dict] = (), zoom: tuple[float, float] | None = None
    ) -> None:
        super().__init__()
        self.transforms = Compose([TRANSFORMS.build(transform) for transform in transforms])
        self.zoom = zoom

    def forward(self, images: Tensor) -> Tensor:
        if not self.transforms.transforms:
            return images
        changed = [self.transforms(dict(img=image))["img"] for image in images.cpu().numpy()]
        return torch.from_numpy(np.stack(changed)).to(images.device)

    def with_maps(self, images: Tensor, maps: Maps, weight: Tensor) -> tuple[Tensor, Maps, Tensor]:
        """The view, with the crops' maps and pixel weights moved to match it."""
        if self.zoom is None:
            return self(images), maps, weight
        padding = images.new_tensor(PADDING_RGB).float()
        layers = [(images - padding).permute(0, 3, 1, 2), maps.logits, maps.threshold, weight]
        with torch.autocast(images.device.type, enabled=False):
            zooms = weight.new_empty(len(images), 1, 1).uniform_(*np.log(self.zoom)).exp()
            affine = torch.eye(2, 3, device=images.device) / zooms
            grid = F.affine_grid(affine, list(weight.shape), align_corners=False)
            moved = F.grid_sample(torch.cat(layers, 1), grid, align_corners=False)
        pixels, logits, threshold, weight = moved.split([3, 1, 1, 1], 1)
        images = (pixels.permute(0, 2, 3, 1) + padding).round().byte().contiguous()
        # A pixel that is partly from beyond the crop has a logit that means nothing.
        return self(images), Maps(logits, logits.sigmoid(), threshold), (weight > 0.999).float()
