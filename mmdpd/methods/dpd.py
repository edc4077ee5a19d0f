"""Dynamic Proxy Domain training. Equation numbers are the paper's."""

from typing import Any

from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.methods.momentum import MomentumTraining
from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.models.decode_heads.threshold import binarize
from mmdpd.models.losses.dice import dice_loss
from mmdpd.models.losses.pixelwise import l1_loss
from mmdpd.registry import MODELS


@MODELS.register_module()
class DPD(MomentumTraining):
    """Algorithm 2: momentum training, and agreement with a proxy domain.

    Args:
        generator: Config of the proxy domain generator. By default it has the shape of the
            locator's threshold learner.
        proxy_dice_weight, proxy_l1_weight: Of the two halves of Eq. 25.
    """

    def __init__(
        self,
        generator: dict | None = None,
        proxy_dice_weight: float = 1,
        proxy_l1_weight: float = 1,
        **momentum: Any,
    ) -> None:
        super().__init__(**momentum)
        self.generator = self.build_proxy(generator, momentum["locator"]["head"])
        # Last, as in stored optimizer states, which go by position.
        self.add_module("momentum", self._modules.pop("momentum"))
        self.proxy_dice_weight = proxy_dice_weight
        self.proxy_l1_weight = proxy_l1_weight

    def build_proxy(self, generator: dict | None, head: dict) -> nn.Module:
        if generator is None and not isinstance(head["threshold"], dict):
            raise InputError("DPD needs a threshold learner, and this locator's is fixed.")
        like_learner = {"in_channels": head["in_channels"], "type": "DPDGeneratorHead"}
        return MODELS.build(generator or {**head["threshold"], **like_learner})

    def proxy_maps(self, images: Tensor, features: Tensor, maps: Maps) -> Maps:
        """The locator's confidence under the generator's threshold."""
        return Maps(maps.logits, maps.confidence, self.generator(features, maps.confidence))

    def proxy_domain_loss(
        self, images: Tensor, features: Tensor, maps: Maps, weight: Tensor
    ) -> dict[str, Tensor]:
        """Dice plus L1 between the locator's binary map and the proxy domain's (Eq. 25).

        It moves the two thresholds only (Eq. 24). Squared Dice has plain Dice's value on binary
        maps, without the gradient on agreed background that ends in two empty maps.
        """
        pair = maps, self.proxy_maps(images, features, maps)
        binary, proxy_binary = (binarize(p.confidence.detach(), p.threshold) for p in pair)
        dice = dice_loss(binary, proxy_binary, weight, power=2)
        l1 = l1_loss(binary, proxy_binary, weight)
        return {
            "loss_proxy_dice": self.proxy_dice_weight * dice,
            "loss_proxy_l1": self.proxy_l1_weight * l1,
        }
