"""Dynamic Proxy Domain training. Equation numbers are the paper's."""

from torch import Tensor

from mmdpd.errors import InputError
from mmdpd.methods.method import register_method
from mmdpd.methods.momentum import SECOND, momentum_loss, momentum_model
from mmdpd.models import IIMLocator, Step, Term
from mmdpd.models.decode_heads.threshold import binarize
from mmdpd.models.losses.dice import dice_loss
from mmdpd.models.losses.pixelwise import l1_loss
from mmdpd.registry import MODELS


@register_method
class DPD(Term):
    """Algorithm 2. `ERM` gives its Eq. 21, and `MomentumHook` its switch and Eq. 23.

    Args:
        generator: Config of the proxy domain generator. By default it has the shape of the
            locator's threshold learner.
        momentum_weight: Of Eq. 22.
        proxy_dice_weight, proxy_l1_weight: Of the two halves of Eq. 25.
    """

    joins = (SECOND,)
    waits_for_switch = True

    def __init__(
        self,
        locator: IIMLocator,
        generator: dict | None = None,
        momentum_weight: float = 1,
        proxy_dice_weight: float = 1,
        proxy_l1_weight: float = 1,
    ) -> None:
        learner = getattr(locator.head, "learner_config", None)
        if not (generator or learner):
            raise InputError("DPD needs a threshold learner, and this locator has none.")
        self.generator = MODELS.build(generator or {**(learner or {}), "type": "DPDGeneratorHead"})
        self.momentum = momentum_model(locator)
        self.momentum_weight = momentum_weight
        self.dice_weight, self.l1_weight = proxy_dice_weight, proxy_l1_weight

    def losses(self, step: Step) -> dict[str, Tensor]:
        if SECOND not in step.batches:  # The first phase is plain ERM.
            return {}

        # The second crops: the locator agrees with its momentum model (Eq. 22).
        momentum = momentum_loss(self.momentum, step)

        # The first crops: the generator's threshold cuts the confidence into a proxy domain.
        # Only the two thresholds learn from it (Eq. 24).
        confidence, weight = step.maps.confidence.detach(), step.targets["weight"]
        binary = binarize(confidence, step.maps.threshold)
        proxy = binarize(confidence, self.generator(step.features, confidence))

        # The two binary maps agree (Eq. 25). On these, squared Dice has plain Dice's value, without
        # the gradient on agreed background that would end in two empty maps.
        dice, l1 = dice_loss(binary, proxy, weight, power=2), l1_loss(binary, proxy, weight)
        return {
            "loss_momentum": self.momentum_weight * momentum,
            "loss_proxy_dice": self.dice_weight * dice,
            "loss_proxy_l1": self.l1_weight * l1,
        }
