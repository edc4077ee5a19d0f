"""A locator as the `forward` that the pipeline runs."""

from copy import deepcopy
from itertools import pairwise

import numpy as np
import torch
from mmseg.models.backbones.resnet import BasicBlock, Bottleneck, ResNet
from torch import nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.utils import fuse_conv_bn_eval

from mmdpd.models.precision import autocast
from mmdpd.models.segmentors.locator import IIMLocator
from mmdpd.pipeline.maps import TileMaps, by_tile

_CPU_BATCH = 500_000  # Pixels. More at once is no faster there, and takes more memory.


class FrozenLocator(nn.Module):
    """A copy of a locator for inference: from tiles, the fields of `TileMaps` that it has."""

    def __init__(self, locator: IIMLocator) -> None:
        super().__init__()
        self.locator = deepcopy(locator)
        self.eval().requires_grad_(False)
        _fold_batch_norms(self.locator)

    def forward(self, tiles: torch.Tensor) -> dict[str, torch.Tensor]:
        maps = self.locator(tiles)
        fields = dict(
            confidence=maps.confidence,
            threshold=maps.threshold,
            extent=None if maps.log_extent is None else maps.log_extent.exp(),
            density=maps.density,
        )
        planes = {name: values[:, 0] for name, values in fields.items() if values is not None}
        return planes if maps.levels is None else planes | dict(levels=maps.levels)


class TorchForward:
    """Runs a frozen copy of a locator."""

    def __init__(self, locator: IIMLocator) -> None:
        self.frozen, self.device = FrozenLocator(locator), locator.mean.device

    @torch.inference_mode()
    def __call__(self, tiles: np.ndarray) -> list[TileMaps]:
        count = _CPU_BATCH // tiles[0, ..., 0].size if self.device.type == "cpu" else len(tiles)
        found: list[TileMaps] = []
        for batch in torch.from_numpy(tiles).split(max(1, count)):
            with autocast(self.device):
                maps = self.frozen(batch.to(self.device))
            found += by_tile({name: values.cpu().numpy() for name, values in maps.items()})
        return found


def _fold_batch_norms(model: nn.Module) -> None:
    """Merge each BN into the convolution before it, in the modules where that is known to hold."""
    for module in list(model.modules()):
        if isinstance(module, nn.Sequential | ResNet | BasicBlock | Bottleneck):
            for (name, layer), (next_name, next_layer) in pairwise(list(module.named_children())):
                if type(layer) is nn.Conv2d and isinstance(next_layer, _BatchNorm):
                    setattr(module, name, fuse_conv_bn_eval(layer, next_layer))
                    setattr(module, next_name, nn.Identity())
