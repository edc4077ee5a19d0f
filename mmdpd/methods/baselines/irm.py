"""Invariant Risk Minimization (Arjovsky et al., 2019), in its form IRMv1."""

from typing import Any

import torch
from torch import Tensor

from mmdpd.methods.baselines.environments import density_bands
from mmdpd.models.losses.ranks import sum_over_ranks
from mmdpd.models.run_share import run_share
from mmdpd.models.segmentors.erm import ERM
from mmdpd.registry import MODELS


def irm_penalty(logits: Tensor, targets: dict[str, Tensor], bands: Tensor) -> Tensor:
    """The square of d BCE(w·logits) / dw at w = 1, averaged over the environments."""
    weight = targets["weight"]
    slopes = (logits.sigmoid() - targets["mask"]) * logits * weight
    by_crop = torch.stack([slopes.sum((1, 2, 3)), weight.sum((1, 2, 3))])
    slope, pixels = sum_over_ranks((by_crop[:, None] * bands).sum(2))
    return (slope / pixels.clamp(1)).square().mean()


@MODELS.register_module()
class IRM(ERM):
    """Asks that one scale of the logits be the best in every band of crowd density.

    Args:
        weight: Of the penalty.
        start: The share of the run during which its weight is only 1, as in the paper's annealing.
        environments: The number of bands.
    """

    def __init__(self, weight: float = 100, start: float = 0.25, environments: int = 2, **erm: Any):
        super().__init__(**erm)
        self.weight, self.start, self.environments = weight, start, environments

    def loss(self, images: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        maps = self.locator(images)
        penalty = irm_penalty(maps.logits, targets, density_bands(targets, self.environments))
        weight = self.weight if run_share() >= self.start else 1
        return {**self.supervised_loss(maps, targets), "loss_irm": weight * penalty}
