"""Environments in a single source, for IRM and CORAL: bands of crowd density."""

import torch
import torch.nn.functional as F
from mmengine.dist import all_gather, get_rank
from torch import Tensor

from mmdpd.errors import InputError


def density_bands(targets: dict[str, Tensor], count: int) -> Tensor:
    """(count, B), 1 where a crop is in a band. The bands share all processes' crops evenly."""
    mask, crop = targets["mask"], (1, 2, 3)
    # Each blob has about one corner with nothing above it or to its left, whatever its size.
    corners = mask[..., 1:, 1:] * (1 - F.max_pool2d(mask, (1, 2), 1)[..., :-1, :])
    corners = corners * (1 - mask[..., 1:, :-1])
    densities = torch.cat(all_gather(corners.sum(crop) / targets["weight"].sum(crop).clamp(1)))
    if len(densities) < count:
        raise InputError(f"{count} environments need a batch of at least {count}.")
    bands = densities.argsort(stable=True).argsort() * count // len(densities)
    return F.one_hot(bands.split(len(mask))[get_rank()], count).T.float()
