"""Invariant Risk Minimization (Arjovsky et al., 2019), in its form IRMv1."""

import torch
from torch import Tensor

from mmdpd.methods.baselines.environments import density_bands
from mmdpd.methods.method import register_method
from mmdpd.models import IIMLocator, Step, Term
from mmdpd.models.losses.ranks import sum_over_ranks
from mmdpd.models.run_share import run_share


def irm_penalty(logits: Tensor, targets: dict[str, Tensor], bands: Tensor) -> Tensor:
    """The square of d BCE(w·logits) / dw at w = 1, averaged over the environments."""
    weight = targets["weight"]
    slopes = (logits.sigmoid() - targets["mask"]) * logits * weight
    by_crop = torch.stack([slopes.sum((1, 2, 3)), weight.sum((1, 2, 3))])
    slope, pixels = sum_over_ranks((by_crop[:, None] * bands).sum(2))
    return (slope / pixels.clamp(1)).square().mean()


@register_method
class IRM(Term):
    """Asks that one scale of the logits be the best in every band of crowd density.

    Args:
        weight: Of the penalty. Once it applies, the whole loss is divided by it, as the authors do
            to keep the gradients' size.
        start: The share of the run during which the weight is only 1.
        environments: The number of bands.
    """

    def __init__(
        self, locator: IIMLocator, weight: float = 100, start: float = 0.25, environments: int = 2
    ) -> None:
        self.final_weight, self.start, self.environments = weight, start, environments

    @property
    def weight(self) -> float:
        return self.final_weight if run_share() >= self.start else 1

    def losses(self, step: Step) -> dict[str, Tensor]:
        bands = density_bands(step.targets, self.environments)
        return {"loss_irm": self.weight * irm_penalty(step.maps.logits, step.targets, bands)}

    def factor(self) -> float:
        return 1 / max(self.weight, 1)
