"""Adaptation of a locator to unlabelled frames. A sample is a pixel, and the classes are two."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from mmdpd.errors import InputError
from mmdpd.methods.adaptation.responses import Responses
from mmdpd.methods.dpd import DPD
from mmdpd.models.segmentors.erm import ERM
from mmdpd.registry import MODELS


@MODELS.register_module()
class LeCo(ERM):
    """Adds terms on the crops of a target, which `TargetHook` supplies.

    Args:
        adaptation: Config of a `LeCoLoss`.
        strong_view: Config of a `StrongView`. The weak view is the crop as it comes.
        target_statistics: Let BN normalise the target by its own crops, and remember them. If
            they are emptier than the source's, that raises many false alarms.
    """

    def __init__(
        self, adaptation: dict, strong_view: dict, target_statistics: bool = False, **method: Any
    ) -> None:
        super().__init__(**method)
        self.adaptation = MODELS.build(adaptation)
        self.strong_view = MODELS.build(strong_view)
        self.target_statistics = target_statistics

    def loss(
        self,
        images: Tensor,
        targets: dict[str, Tensor],
        unlabelled: dict | None = None,
        **more: Any,
    ) -> dict[str, Tensor]:
        if unlabelled is None:
            raise InputError("LeCo needs a TargetHook in default_hooks, to give it the target.")
        passes = []  # The head's input and output on the source, whichever method runs it.
        with self.locator.head.register_forward_hook(lambda _, *seen: passes.append(seen)):
            losses = super().loss(images, targets, **more)
        [features], maps = passes[0]
        source = _pixels(features[: len(images)], maps.logits[: len(images)], targets["weight"])

        crops, weight = unlabelled["inputs"], unlabelled["data_samples"]["weight"]
        views = [crops, self.strong_view(crops)] if self.adaptation.needs_strong_view else [crops]
        self.locator.train(self.target_statistics)
        features = self.locator.encode(torch.cat(views))
        logits = self.locator.decode(features).logits
        self.locator.train()
        weak, *strong = (
            _pixels(*view, weight)
            for view in zip(features.chunk(len(views)), logits.chunk(len(views)), strict=True)
        )
        return {**losses, **self.adaptation(source, weak, strong[0].logits if strong else None)}


@MODELS.register_module()
class LeCoDPD(LeCo, DPD):  # type: ignore[misc]  # Each `loss` takes its own batch by name.
    """LeCo on top of DPD, with the arguments of both."""


def _pixels(features: Tensor, logits: Tensor, weight: Tensor) -> Responses:
    """A pixel for each position of the features, less the padding. Background's logit is 0."""
    stride = logits.shape[2] // features.shape[2]
    head_logits, valid = (
        t[:, 0, stride // 2 :: stride, stride // 2 :: stride] for t in (logits, weight)
    )
    kept = valid.flatten().nonzero()[:, 0]
    rows = features.permute(0, 2, 3, 1).flatten(0, 2)
    return Responses(F.pad(head_logits.flatten()[kept, None], (1, 0)), rows.index_select(0, kept))
