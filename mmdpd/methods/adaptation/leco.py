"""LeCo, of "Revisiting Unsupervised Domain Adaptation Models: a Smoothness Perspective"."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.methods.adaptation.responses import Responses
from mmdpd.models.run_share import run_share
from mmdpd.registry import MODELS

_TEMPERATURE = 2.5


@torch.no_grad()
def least_confused(logits: Tensor, per_class: bool = False) -> Tensor:
    """The samples whose confusion is under the mean: of all, or of their predicted class."""
    confusion = 1 - (logits / _TEMPERATURE).softmax(1).square().sum(1)
    if not per_class:
        return confusion < confusion.mean()
    classes = logits.argmax(1)
    members = F.one_hot(classes, logits.shape[1]).to(confusion)
    return confusion < (confusion @ members / members.sum(0).clamp(1))[classes]


def leco_loss(weak: Tensor, strong: Tensor, per_class: bool = False) -> Tensor:
    """The squared gap between two views' predictions, summed over the least confused samples."""
    gaps = (weak.softmax(1) - strong.softmax(1)).square().mean(1)
    return (gaps * least_confused(weak, per_class)).sum()


@MODELS.register_module()
class LeCoLoss(nn.Module):
    """The terms on the target: a baseline's, and after a warm-up LeCo's.

    Args:
        weight: λ. At 0, only the baseline is left.
        baseline: Config of `MCC`, `BNM` or `CDAN`, if any.
        baseline_weight: Of its loss.
        warmup: The share of the run before LeCo's term starts.
        per_class: As for `least_confused`. For pixels, or easy background would fill the kept set.
        batch: Given this, LeCo's sum has the size that it would have for so many samples.
    """

    def __init__(
        self,
        weight: float,
        baseline: dict | None = None,
        baseline_weight: float = 1,
        warmup: float = 0.25,
        per_class: bool = False,
        batch: int | None = None,
    ) -> None:
        super().__init__()
        self.baseline = MODELS.build(baseline) if baseline else None
        self.weight, self.baseline_weight, self.warmup = weight, baseline_weight, warmup
        self.per_class, self.batch = per_class, batch

    @property
    def needs_strong_view(self) -> bool:
        return self.weight > 0 and run_share() >= self.warmup

    def forward(
        self, source: Responses, weak: Responses, strong: Tensor | None
    ) -> dict[str, Tensor]:
        """`strong` is the strong view's logits, while `needs_strong_view`."""
        losses = {}
        with torch.autocast(weak.logits.device.type, enabled=False):
            if self.baseline is not None:
                losses["loss_baseline"] = self.baseline_weight * self.baseline(source, weak)
            if strong is not None:
                share = self.batch / len(strong) if self.batch else 1
                gap = leco_loss(weak.logits, strong, self.per_class)
                losses["loss_leco"] = self.weight * share * gap
        return losses
