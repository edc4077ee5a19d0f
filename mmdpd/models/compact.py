"""Weights in fewer bits, for model files."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

_STEPS = "_steps"  # Ends the name of an 8-bit matrix's step sizes, one for each row.


def compact(network: nn.Module, prefix: str) -> dict[str, Tensor]:
    """Frozen linear layers in 8 bits, and other kernels in fp16."""
    weights = {name: _halved(value) for name, value in network.state_dict(prefix=prefix).items()}
    for name, layer in network.named_modules():
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            steps = layer.weight.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
            weights[f"{prefix}{name}.weight"] = (layer.weight / steps).round().to(torch.int8)
            weights[f"{prefix}{name}.weight{_STEPS}"] = steps
    return weights


def expanded(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The weights that `compact` stands for."""
    return {
        name: value * stored[name + _STEPS] if name + _STEPS in stored else value
        for name, value in stored.items()
        if not name.endswith(_STEPS)
    }


def _halved(tensor: Tensor) -> Tensor:
    """BN's statistics span too wide a range for fp16."""
    is_kernel = tensor.ndim > 1 and tensor.is_floating_point()
    fits = is_kernel and tensor.abs().max() < torch.finfo(torch.float16).max
    return (tensor.half() if fits else tensor).contiguous()
