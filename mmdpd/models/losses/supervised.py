"""One supervised loss or several, ours or MMSegmentation's."""

from typing import Any

import torch
import torch.nn.functional as F
from mmseg.models.losses import FocalLoss
from torch import Tensor, nn

from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.separation import separation
from mmdpd.models.targets import IGNORED, class_labels


def supervised_terms(losses: nn.Module, maps: Any, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """The terms of a loss or of a `ModuleList` of them, summed by name."""
    terms: dict[str, Tensor] = {}
    for loss in losses if isinstance(losses, nn.ModuleList) else [losses]:
        is_mmsegs = hasattr(loss, "loss_name")
        named = _on_classes(loss, maps, targets) if is_mmsegs else loss(maps, targets)
        for name, value in named.items():
            terms[name] = terms[name] + value if name in terms else value
    if isinstance(maps, Maps):
        heads = targets["mask"] + 1e-9  # With no heads, the mean is over all pixels.
        terms["threshold"] = (maps.threshold.detach() * heads).sum() / heads.sum()
        terms |= separation(maps, targets)
    return terms


def _on_classes(loss: Any, maps: Maps, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """Gives the loss two logits, of which its own sigmoid or softmax makes the confidence."""
    head = maps.logits if getattr(loss, "use_sigmoid", False) else maps.logits / 2
    logits, labels = torch.cat([-head, head], 1), class_labels(targets["mask"], targets["weight"])
    if isinstance(loss, FocalLoss):  # On a CPU it fails on labels that are not one-hot.
        kept = labels[:, 0] != IGNORED
        return {loss.loss_name: loss(logits.movedim(1, -1)[kept], F.one_hot(labels[:, 0][kept], 2))}
    return {loss.loss_name: loss(logits, labels[:, 0], ignore_index=IGNORED)}
