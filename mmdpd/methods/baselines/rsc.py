"""Representation Self-Challenging (Huang et al., ECCV 2020)."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mmdpd.datasets.transforms.chance import chance
from mmdpd.models.segmentors.erm import ERM
from mmdpd.registry import MODELS


@MODELS.register_module()
class RSC(ERM):
    """Mutes the features that the right answer leans on most: positions or channels, at even odds.

    Args:
        feature_share: How many of them to mute.
        batch_share: In how many of the crops: those that muting hurts most.
    """

    def __init__(self, feature_share: float = 1 / 3, batch_share: float = 1 / 3, **erm: Any):
        super().__init__(**erm)
        self.feature_share, self.batch_share = feature_share, batch_share

    def loss(self, images: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        features = self.locator.encode(images)
        kept = self.kept_features(features.detach(), targets, by_channel=chance(0.5))
        return self.supervised_loss(self.locator.decode(features * kept), targets)

    def kept_features(
        self, features: Tensor, targets: dict[str, Tensor], by_channel: bool
    ) -> Tensor:
        """False on what is muted, in a shape that broadcasts over the features."""
        sign, weight = 2 * targets["mask"] - 1, targets["weight"]
        head = self.locator.head.eval()  # These trial passes must not move BN's statistics.
        true_logits = sign * head(features.requires_grad_()).logits
        [gradient] = torch.autograd.grad((true_logits * weight).sum(), features)
        with torch.no_grad():
            importance = gradient.float().mean((2, 3) if by_channel else 1, keepdim=True)
            kept = ~_largest(importance.flatten(1), self.feature_share).view(importance.shape)
            muted_logits = sign * head(features * kept).logits
            harm = ((F.sigmoid(true_logits) - F.sigmoid(muted_logits)) * weight).mean((1, 2, 3))
        head.train(self.training)
        return kept | ~_largest(harm, self.batch_share).view(-1, 1, 1, 1)


def _largest(values: Tensor, share: float) -> Tensor:
    """True on that share of each row. A fraction of an element is rounded up or down by chance."""
    count = int(share * values.shape[-1] + torch.rand(()))
    return torch.zeros_like(values, dtype=torch.bool).scatter(-1, values.topk(count).indices, True)
