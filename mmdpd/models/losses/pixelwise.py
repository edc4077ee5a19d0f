"""Mean errors over weighted pixels. Padding has weight 0."""

from torch import Tensor


def l1_loss(first: Tensor, second: Tensor, weight: Tensor) -> Tensor:
    return ((first - second).abs() * weight).mean()


def mse_loss(first: Tensor, second: Tensor, weight: Tensor) -> Tensor:
    return ((first - second).square() * weight).mean()
