"""Environments in a single source, for IRM and CORAL: bands of crowd density."""

import torch
import torch.nn.functional as F
from mmengine.dist import all_gather, get_rank
from torch import Tensor

from mmdpd.errors import InputError


def density_bands(targets: dict[str, Tensor], count: int) -> Tensor:
    """(count, B), 1 where a crop is in a band. The bands share all processes' crops evenly."""
    mask, pixels = targets["mask"], targets["weight"].sum((1, 2, 3))
    densities = torch.cat(all_gather(_blob_counts(mask > 0) / pixels.clamp(1)))
    if len(densities) < count:
        raise InputError(f"{count} environments need a batch of at least {count}.")
    bands = densities.argsort(stable=True).argsort() * count // len(densities)
    return F.one_hot(bands.split(len(mask))[get_rank()], count).T.float()


def _blob_counts(mask: Tensor) -> Tensor:
    """Euler's number: pixels, less neighbouring pairs, plus 2×2 squares. Blobs have no holes."""
    across, down = mask[..., 1:] & mask[..., :-1], mask[..., 1:, :] & mask[..., :-1, :]
    squares = down[..., 1:] & down[..., :-1]
    counts = [part.sum((1, 2, 3)) for part in (mask, across, down, squares)]
    return counts[0] - counts[1] - counts[2] + counts[3]
