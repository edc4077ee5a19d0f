"""Multi-crop momentum training. Equation numbers are the DPD paper's."""

from copy import deepcopy
from typing import Any, Self

import torch
from torch import Tensor

from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.models.losses.pixelwise import l1_loss, mse_loss
from mmdpd.models.segmentors.erm import ERM
from mmdpd.registry import MODELS


@MODELS.register_module()
class MomentumTraining(ERM):
    """DPD without a proxy domain. `MomentumHook` starts it, and supplies the second crops.

    Args:
        momentum_weight: Of Eq. 22.
    """

    def __init__(self, momentum_weight: float = 1, **erm: Any) -> None:
        super().__init__(**erm)
        self.momentum = deepcopy(self.locator).requires_grad_(False).eval()
        self.momentum_weight = momentum_weight

    def init_weights(self) -> None:
        self.locator.init_weights()

    def loss(
        self, images: Tensor, targets: dict[str, Tensor], second: dict | None = None
    ) -> dict[str, Tensor]:
        if second is None:
            return super().loss(images, targets)
        with torch.no_grad():
            averaged = self.momentum(second["inputs"])
        weight = second["data_samples"]["weight"]
        features = self.locator.encode(torch.cat([images, second["inputs"]]))
        maps = self.locator.decode(features)
        crop_1, crop_2 = slice(len(images)), slice(len(images), None)
        first_maps = maps[crop_1]
        return {
            **self.supervised_loss(first_maps, targets),
            **self.momentum_loss(maps[crop_2], averaged, weight),
            **self.proxy_domain_loss(images, features[crop_1], first_maps, targets["weight"]),
        }

    def momentum_loss(self, maps: Maps, averaged: Maps, weight: Tensor) -> dict[str, Tensor]:
        """MSE between the two models' confidences plus L1 between their binary maps (Eq. 22)."""
        mse = mse_loss(maps.confidence, averaged.confidence, weight)
        l1 = l1_loss(maps.binary, averaged.binary, weight)
        return {"loss_momentum": self.momentum_weight * (mse + l1)}

    def proxy_domain_loss(
        self, images: Tensor, features: Tensor, maps: Maps, weight: Tensor
    ) -> dict[str, Tensor]:
        """What a subclass adds on the first crops."""
        return {}

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.momentum.eval()
        return self
