"""Precision follows the hardware."""

import os

import torch

from mmdpd.errors import InputError


def compute_dtype(device: torch.device) -> torch.dtype:
    """bf16 where the hardware computes in it, else fp32, unless $MMDPD_PRECISION says which."""
    # Emulated bf16 is nine times slower than fp32.
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    choice = os.environ.get("MMDPD_PRECISION") or ("bf16" if native else "fp32")
    if choice not in ("bf16", "fp32"):
        raise InputError(f"MMDPD_PRECISION is {choice!r}. Set it to bf16 or fp32, or unset it.")
    return torch.bfloat16 if choice == "bf16" else torch.float32


def autocast(device: torch.device) -> torch.autocast:
    enabled = compute_dtype(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
