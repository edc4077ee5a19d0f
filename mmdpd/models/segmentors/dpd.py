"""Dynamic Proxy Domain training. Equation numbers are the paper's."""

from copy import deepcopy
from typing import Any, Self

import torch
from torch import Tensor

from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.models.decode_heads.threshold import binarize
from mmdpd.models.losses.dice import dice_loss
from mmdpd.models.losses.pixelwise import l1_loss, mse_loss
from mmdpd.models.segmentors.erm import ERM
from mmdpd.registry import MODELS


@MODELS.register_module()
class DPD(ERM):
    """Algorithm 2. `MomentumHook` starts the second phase, and supplies its second crops.

    Args:
        generator: Config of the proxy domain generator.
        momentum_weight: Of Eq. 22.
        proxy_dice_weight, proxy_l1_weight: Of the two halves of Eq. 25.
        dice_moves_thresholds: As in the paper. Off, Dice only sharpens the confidence, and so
            doesn't drag both thresholds upward.
    """

    def __init__(
        self,
        generator: dict,
        momentum_weight: float = 1,
        proxy_dice_weight: float = 1,
        proxy_l1_weight: float = 1,
        dice_moves_thresholds: bool = True,
        **erm: Any,
    ) -> None:
        super().__init__(**erm)
        self.generator = MODELS.build(generator)
        self.momentum = deepcopy(self.locator).requires_grad_(False).eval()
        self.momentum_weight = momentum_weight
        self.proxy_dice_weight = proxy_dice_weight
        self.proxy_l1_weight = proxy_l1_weight
        self.dice_moves_thresholds = dice_moves_thresholds

    def init_weights(self) -> None:
        self.locator.init_weights()

    def loss(
        self, images: Tensor, targets: dict[str, Tensor], second: dict | None = None
    ) -> dict[str, Tensor]:
        if second is None:
            return super().loss(images, targets)
        features = self.locator.encode(torch.cat([images, second["inputs"]]))
        maps = self.locator.decode(features)
        crop_1, crop_2 = slice(len(images)), slice(len(images), None)
        first_maps = maps[crop_1]
        return {
            **self.supervised_loss(first_maps, targets),
            **self.momentum_loss(maps[crop_2], second["inputs"], second["data_samples"]["weight"]),
            **self.proxy_domain_loss(first_maps, features[crop_1], targets["weight"]),
        }

    def momentum_loss(self, maps: Maps, images: Tensor, weight: Tensor) -> dict[str, Tensor]:
        """MSE between the two models' confidences plus L1 between their binary maps (Eq. 22)."""
        with torch.no_grad():
            averaged = self.momentum(images)
        mse = mse_loss(maps.confidence, averaged.confidence, weight)
        l1 = l1_loss(maps.binary, averaged.binary, weight)
        return {"loss_momentum": self.momentum_weight * (mse + l1)}

    def proxy_domain_loss(self, maps: Maps, features: Tensor, weight: Tensor) -> dict[str, Tensor]:
        """Dice plus L1 between the two threshold learners' binary maps (Eq. 25)."""
        proxy_threshold = self.generator(features, maps.confidence)
        binary, proxy_binary = maps.binary, binarize(maps.confidence, proxy_threshold)
        l1 = l1_loss(binary, proxy_binary, weight)
        if not self.dice_moves_thresholds:
            binary = binarize(maps.confidence, maps.threshold.detach())
            proxy_binary = binarize(maps.confidence, proxy_threshold.detach())
        return {
            "loss_proxy_dice": self.proxy_dice_weight * dice_loss(binary, proxy_binary, weight),
            "loss_proxy_l1": self.proxy_l1_weight * l1,
        }

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.momentum.eval()
        return self
