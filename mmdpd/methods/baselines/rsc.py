"""Representation Self-Challenging (Huang et al., ECCV 2020)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.datasets.transforms.chance import chance
from mmdpd.methods.method import register_method
from mmdpd.models import IIMLocator, Term
from mmdpd.models.run_share import run_share


@register_method
class RSC(Term):
    """Mutes the features that the right answer leans on most: positions or channels, at even odds.

    Args:
        feature_share: How many of them to mute.
        batch_shares: In how many of the crops, at the run's start and at its end: those that
            muting hurts most.
    """

    def __init__(
        self,
        locator: IIMLocator,
        feature_share: float = 1 / 3,
        batch_shares: tuple[float, float] = (0.3, 0.7),
    ) -> None:
        self.feature_share, self.batch_shares = feature_share, batch_shares

    def change_features(
        self, locator: IIMLocator, features: Tensor, targets: dict[str, Tensor]
    ) -> Tensor:
        labelled = features[: len(targets["mask"])].detach()
        kept = self.kept_features(locator.head, labelled, targets, by_channel=chance(0.5))
        joined = kept.new_ones(len(features) - len(kept), *kept.shape[1:])
        return features * torch.cat([kept, joined])

    def kept_features(
        self, head: nn.Module, features: Tensor, targets: dict[str, Tensor], by_channel: bool
    ) -> Tensor:
        """False on what is muted, in a shape that broadcasts over the features."""
        sign, weight = 2 * targets["mask"] - 1, targets["weight"]
        was_training = head.training
        head.eval()  # These trial passes must not move BN's statistics.
        true_logits = sign * head(features.requires_grad_()).logits
        [gradient] = torch.autograd.grad((true_logits * weight).sum(), features)
        with torch.no_grad():
            pooled = gradient.float().mean((2, 3), keepdim=True)
            importance = pooled if by_channel else (features * pooled).sum(1, keepdim=True)
            kept = ~_largest(importance.flatten(1), self.feature_share).view(importance.shape)
            muted_logits = sign * head(features * kept).logits
            harm = ((F.sigmoid(true_logits) - F.sigmoid(muted_logits)) * weight).mean((1, 2, 3))
        head.train(was_training)
        first, last = self.batch_shares
        return kept | ~_largest(harm, first + (last - first) * run_share()).view(-1, 1, 1, 1)


def _largest(values: Tensor, share: float) -> Tensor:
    """True on that share of each row. A fraction of an element is rounded up or down by chance."""
    count = int(share * values.shape[-1] + torch.rand(()))
    return torch.zeros_like(values, dtype=torch.bool).scatter(-1, values.topk(count).indices, True)
