"""The memory layout that training computes in follows the hardware."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_LARGE = 2**21  # Values in one crop's map. Below it, the copies cost more than they save.


def training_layout(device: torch.device) -> AbstractContextManager:
    """With AVX2 alone, a channels-last kernel's gradient takes up to four times as long."""
    is_avx2 = device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"
    return _ChannelsFirst() if is_avx2 else nullcontext()


class _ChannelsFirst(TorchFunctionMode):
    """Runs the large convolutions that learn on copies in the default layout.

    The parameters keep theirs: a fused optimizer would misread state that was saved in another.
    """

    def __torch_function__(
        self, func: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        if func in (torch.conv2d, torch.conv_transpose2d) and len(args) > 1:
            values, kernel, *settings = args
            if kernel.requires_grad and values[0].numel() >= _LARGE and kernel.shape[-1] > 1:
                args = values.contiguous(), kernel.contiguous(), *settings
        return func(*args, **kwargs or {})
