from typing import NamedTuple

from torch import Tensor


class Responses(NamedTuple):
    """What a network says of N samples: (N, K) fp32 logits, and the (N, C) features behind them."""

    logits: Tensor
    features: Tensor
