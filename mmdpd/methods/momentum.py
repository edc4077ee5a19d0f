"""Multi-crop momentum training. Equation numbers are the DPD paper's."""

from copy import deepcopy

import torch
from torch import Tensor

from mmdpd.methods.method import register_method
from mmdpd.models import IIMLocator, Step, Term
from mmdpd.models.losses.pixelwise import l1_loss, mse_loss

SECOND = "second"  # The name of the second crops, which a step has after the switch.


def momentum_model(locator: IIMLocator) -> IIMLocator:
    """A copy that takes no gradient. `MomentumHook` fills it at the switch, and averages it."""
    copy = deepcopy(locator).requires_grad_(False)
    copy.is_init = True
    return copy


def momentum_loss(momentum: IIMLocator, step: Step) -> Tensor:
    """MSE between the two models' confidences plus L1 between their binary maps (Eq. 22)."""
    maps, (images, targets) = step.joined[SECOND], step.batches[SECOND]
    with torch.no_grad():
        averaged = momentum.eval()(images)
    mse = mse_loss(maps.confidence, averaged.confidence, targets["weight"])
    return mse + l1_loss(maps.binary, averaged.binary, targets["weight"])


@register_method
class MomentumTraining(Term):
    """DPD without a proxy domain: Eq. 22 alone, at `momentum_weight`."""

    joins = (SECOND,)
    waits_for_switch = True

    def __init__(self, locator: IIMLocator, momentum_weight: float = 1) -> None:
        self.momentum, self.weight = momentum_model(locator), momentum_weight

    def losses(self, step: Step) -> dict[str, Tensor]:
        if SECOND not in step.batches:
            return {}
        return {"loss_momentum": self.weight * momentum_loss(self.momentum, step)}
