"""Adaptation of a locator to unlabelled frames. A sample is a pixel, and the classes are two."""

import torch
import torch.nn.functional as F
from torch import Tensor

from mmdpd.errors import InputError
from mmdpd.methods.adaptation.responses import Responses
from mmdpd.methods.method import register_method
from mmdpd.models import IIMLocator, Step, Term
from mmdpd.registry import MODELS


@register_method
class LeCo(Term):
    """Adds terms on the crops of a target, which `TargetHook` supplies.

    Args:
        adaptation: Config of a `LeCoLoss`.
        strong_view: Config of a `StrongView`. The weak view is the crop as it comes.
        target_statistics: Let BN normalise the target by its own crops, and remember them. If
            they are emptier than the source's, that raises many false alarms.
    """

    def __init__(
        self,
        locator: IIMLocator,
        adaptation: dict,
        strong_view: dict,
        target_statistics: bool = False,
    ) -> None:
        self.adaptation = MODELS.build(adaptation)
        self.strong_view = MODELS.build(strong_view)
        self.target_statistics = target_statistics

    def losses(self, step: Step) -> dict[str, Tensor]:
        if "unlabelled" not in step.batches:
            raise InputError("LeCo needs a TargetHook in default_hooks, to give it the target.")
        crops, targets = step.batches["unlabelled"]
        views = [crops, self.strong_view(crops)] if self.adaptation.needs_strong_view else [crops]
        step.locator.train(self.target_statistics)
        features = step.locator.encode(torch.cat(views))
        logits = step.locator.decode(features).logits
        step.locator.train()

        source = _pixels(step.features, step.maps.logits, step.targets["weight"])
        weak, *strong = (
            _pixels(*view, targets["weight"])
            for view in zip(features.chunk(len(views)), logits.chunk(len(views)), strict=True)
        )
        return self.adaptation(source, weak, strong[0].logits if strong else None)


def _pixels(features: Tensor, logits: Tensor, weight: Tensor) -> Responses:
    """A pixel for each position of the features, less the padding. Background's logit is 0."""
    stride = logits.shape[2] // features.shape[2]
    head_logits, valid = (
        t[:, 0, stride // 2 :: stride, stride // 2 :: stride] for t in (logits, weight)
    )
    kept = valid.flatten().nonzero()[:, 0]
    rows = features.permute(0, 2, 3, 1).flatten(0, 2)
    return Responses(F.pad(head_logits.flatten()[kept, None], (1, 0)), rows.index_select(0, kept))
