from typing import NamedTuple

import torch
from torch import Tensor


class Responses(NamedTuple):
    """What a network says of N samples: (N, K) fp32 logits, and the (N, C) features behind them."""

    logits: Tensor
    features: Tensor


def certainty(probabilities: Tensor) -> Tensor:
    """(N, 1) weights 1 + e^(−entropy), from 1 to 2, which pass no gradient."""
    return 1 + torch.exp(-torch.special.entr(probabilities.detach()).sum(1, keepdim=True))
