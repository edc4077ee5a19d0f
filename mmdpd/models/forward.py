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
from mmdpd.pipeline.maps import TileMaps


class TorchForward:
    """Runs a frozen copy of a locator on one image at a time."""

    def __init__(self, locator: IIMLocator) -> None:
        self.locator = deepcopy(locator).eval().requires_grad_(False)
        self.device = locator.mean.device
        _fold_batch_norms(self.locator)

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> TileMaps:
        with autocast(self.device):
            maps = self.locator(torch.from_numpy(image)[None].to(self.device))
        extent = None if maps.log_extent is None else maps.log_extent.exp()[0, 0].cpu().numpy()
        return TileMaps(
            maps.confidence[0, 0].cpu().numpy(), maps.threshold[0, 0].cpu().numpy(), extent
        )


def _fold_batch_norms(model: nn.Module) -> None:
    """Merge each BN into the convolution before it, in the modules where that is known to hold."""
    for module in list(model.modules()):
        if isinstance(module, nn.Sequential | ResNet | BasicBlock | Bottleneck):
            for (name, layer), (next_name, next_layer) in pairwise(list(module.named_children())):
                if type(layer) is nn.Conv2d and isinstance(next_layer, _BatchNorm):
                    setattr(module, name, fuse_conv_bn_eval(layer, next_layer))
                    setattr(module, next_name, nn.Identity())
