"""Deep CORAL (Sun and Saenko, 2016), with the means aligned too, as in DomainBed."""

from itertools import combinations

import torch
import torch.nn.functional as F
from torch import Tensor

from mmdpd.methods.baselines.environments import density_bands
from mmdpd.methods.method import register_method
from mmdpd.models import IIMLocator, Step, Term
from mmdpd.models.losses.ranks import sum_over_ranks


def coral_penalty(features: Tensor, weight: Tensor, bands: Tensor) -> Tensor:
    """The mean squared gap in means, plus that in covariances, over pairs of environments.

    A sample is a position of the features.
    """
    with torch.autocast(features.device.type, enabled=False):
        valid = F.interpolate(weight, features.shape[2:]).flatten(2).mT
        # With a column of ones, one product gives the count, the sums and the sums of products.
        samples = F.pad(features.flatten(2).mT.float(), (0, 1), value=1) * valid
        moments = sum_over_ranks(torch.einsum("eb,bij->eij", bands, samples.mT @ samples))
        counts = moments[:, -1:, -1:].clamp(2)
        means = moments[:, :-1, -1:] / counts
        covariances = (moments[:, :-1, :-1] - counts * means * means.mT) / (counts - 1)
    gaps = [
        F.mse_loss(means[i], means[j]) + F.mse_loss(covariances[i], covariances[j])
        for i, j in combinations(range(len(bands)), 2)
    ]
    return torch.stack(gaps).mean()


@register_method
class CORAL(Term):
    """Asks that the features be spread alike in every band of crowd density.

    Args:
        weight: Of the penalty.
        environments: The number of bands.
    """

    def __init__(self, locator: IIMLocator, weight: float = 1, environments: int = 2) -> None:
        self.weight, self.environments = weight, environments

    def losses(self, step: Step) -> dict[str, Tensor]:
        bands = density_bands(step.targets, self.environments)
        penalty = coral_penalty(step.features, step.targets["weight"], bands)
        return {"loss_coral": self.weight * penalty}
