"""Other proxy domains (DPD, Table 4): the locator must agree with itself under a perturbation."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm

from mmdpd.methods.method import register_method
from mmdpd.methods.views import StrongView
from mmdpd.models import IIMLocator, Step, Term
from mmdpd.models.losses.pixelwise import l1_loss
from mmdpd.registry import MODELS


@register_method
class PerturbedProxy(Term):
    """L1 between the locator's binary map and its own under a perturbation. Both sides learn.

    Args:
        perturbation: Config of a part that takes the locator, the images and their features, and
            gives perturbed features.
        weight: Of the term.
    """

    def __init__(self, locator: IIMLocator, perturbation: dict, weight: float = 1) -> None:
        self.perturbation, self.weight = MODELS.build(perturbation), weight

    def losses(self, step: Step) -> dict[str, Tensor]:
        with _keeping_statistics(step.locator):
            proxy = step.locator.decode(self.perturbation(step.locator, step.images, step.features))
        gap = l1_loss(step.maps.binary, proxy.binary, step.targets["weight"])
        return {"loss_perturbed": self.weight * gap}


@contextmanager
def _keeping_statistics(model: nn.Module) -> Iterator[None]:
    """BN normalises as in training, but the statistics that testing will use don't move."""
    rates = {layer: layer.momentum for layer in model.modules() if isinstance(layer, _BatchNorm)}
    for layer in rates:
        layer.momentum = 0
    yield
    for layer, rate in rates.items():
        layer.momentum = rate


@MODELS.register_module()
class InputJitter(nn.Module):
    """The training pipeline's colour jitter, once more."""

    def __init__(self) -> None:
        super().__init__()
        self.view = StrongView([dict(type="ColourJitter")])

    def forward(self, locator: IIMLocator, images: Tensor, features: Tensor) -> Tensor:
        return locator.encode(self.view(images))


class _Noise(nn.Module):
    def __init__(self, sigma: float) -> None:
        super().__init__()
        self.sigma = sigma

    def noise(self, like: Tensor) -> Tensor:
        # Drawn flat: PyTorch's fast generator fills only contiguous fp32.
        return self.sigma * torch.randn(like.shape, device=like.device)


@MODELS.register_module()
class InputNoise(_Noise):
    """Gaussian noise on the normalised image."""

    def forward(self, locator: IIMLocator, images: Tensor, features: Tensor) -> Tensor:
        return locator.encode(images + locator.std * self.noise(images))


@MODELS.register_module()
class FeatureNoise(_Noise):
    """Gaussian noise on the features."""

    def forward(self, locator: IIMLocator, images: Tensor, features: Tensor) -> Tensor:
        return features + self.noise(features).to(features.dtype)


@MODELS.register_module()
class MCDropout(nn.Module):
    """One Monte Carlo draw of dropout on the features."""

    def __init__(self, probability: float = 0.5) -> None:
        super().__init__()
        self.probability = probability

    def forward(self, locator: IIMLocator, images: Tensor, features: Tensor) -> Tensor:
        return F.dropout(features, self.probability)
