import torch
from torch import Tensor

from mmdpd.models.losses.ranks import sum_over_ranks


def dice_loss(first: Tensor, second: Tensor, weight: Tensor | float = 1, power: int = 1) -> Tensor:
    """1 − 2·|a∘b| / (|a| + |b|), summed over the whole batch on every rank.

    Summing first keeps the gradient of a crop with no heads small. One pixel is added above and
    below, so that two empty maps agree. With `power` 2 the maps are squared below the line, and a
    confidence is no longer driven to 0 or 1 where the truth is in doubt.
    """
    sums = torch.stack(
        [(first * second * weight).sum(), ((first**power + second**power) * weight).sum()]
    )
    overlap, total = sum_over_ranks(sums)
    return 1 - (2 * overlap + 1) / (total + 1)
