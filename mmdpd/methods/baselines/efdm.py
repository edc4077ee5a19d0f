"""Exact Feature Distribution Mixing (Zhang et al., CVPR 2022)."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from mmdpd.datasets.transforms.chance import chance
from mmdpd.errors import InputError
from mmdpd.methods.method import register_method
from mmdpd.models import IIMLocator, Term


def mix_sorted(content: Tensor, style: Tensor, own_share: Tensor) -> Tensor:
    """Move each channel's n-th largest value towards the style's. The content's gradient is 1."""
    values = content.flatten(2)
    order = values.detach().contiguous().argsort()
    matched = torch.empty_like(order, dtype=values.dtype).scatter(
        2, order, style.flatten(2).contiguous().sort().values
    )
    return (values + (1 - own_share) * (matched - values.detach())).view(content.shape)


@register_method
class EFDM(Term):
    """Gives each crop some of another's feature distribution, after the backbone's early stages.

    Args:
        stages: How many stages.
        probability: Of mixing, at each stage and step.
        alpha: A crop's own share is drawn from Beta(alpha, alpha).
    """

    def __init__(
        self, locator: IIMLocator, stages: int = 3, probability: float = 0.5, alpha: float = 0.1
    ) -> None:
        self.stages, self.probability = stages, probability
        self.own_share = torch.distributions.Beta(alpha, alpha)

    def while_encoding(self, locator: IIMLocator) -> ExitStack:
        hooks = ExitStack()
        for stage in locator.stages()[: self.stages]:
            if chance(self.probability):
                hooks.enter_context(stage.register_forward_hook(self._mix))
        return hooks

    def _mix(self, stage: nn.Module, inputs: Any, features: Tensor) -> Tensor:
        if len(features) < 2:
            raise InputError("EFDM mixes the crops of one process, so each needs two or more.")
        own_share = self.own_share.sample((len(features), 1, 1)).to(features)
        mixed = mix_sorted(features, features[torch.randperm(len(features))], own_share)
        return mixed.contiguous(memory_format=torch.channels_last)
