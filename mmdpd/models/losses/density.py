"""Losses on density maps, whose targets are the heads' dots, blurred."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.errors import InputError
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.losses.pixelwise import mse_loss
from mmdpd.registry import MODELS

STEERER_GAIN = 100  # It learns the density times this.


class Gaussian:
    """The density of one head: `window` cells wide, with a sum of 1."""

    def __init__(self, sigma: float, window: int) -> None:
        if sigma <= 0 or window % 2 != 1 or not 0 < window < 256:
            raise InputError("A density head needs a sigma above 0, and an odd window under 256.")
        self.profile = (-((torch.arange(window) - window // 2) ** 2) / (2 * sigma**2)).softmax(0)
        self.peak = float(self.profile.max()) ** 2

    def blur(self, dots: Tensor) -> Tensor:
        row = self.profile.to(dots).view(1, 1, 1, -1)
        with torch.autocast(dots.device.type, enabled=False):
            return F.conv2d(F.conv2d(dots, row, padding="same"), row.mT, padding="same")


@MODELS.register_module()
class DensityLoss(nn.Module):
    """The squared error of the density, in units of a lone head's peak.

    Args:
        background: The weight of the density itself, away from heads. A squared error overlooks a
            faint haze there, which over an image sums to many heads.
    """

    def __init__(self, sigma: float, window: int, background: float) -> None:
        super().__init__()
        self.gaussian, self.background = Gaussian(sigma, window), background

    def forward(self, maps: Maps, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        assert maps.density is not None
        stride = maps.confidence.shape[3] // maps.density.shape[3]
        peak, weight = self.gaussian.peak * stride**2, F.avg_pool2d(targets["weight"], stride)
        heights = maps.density / peak
        expected = _sums(self.gaussian.blur(_dots(targets)), stride) / peak
        return dict(
            loss_density=mse_loss(heights, expected, weight),
            loss_background=self.background * (heights * weight * (expected < 1e-6)).mean(),
        )


@MODELS.register_module()
class InheritanceLoss(nn.Module):
    """STEERER's: a patch teaches the level that fits it best, and all the finer ones.

    Args:
        patch: Its side, in pixels.
    """

    def __init__(self, sigma: float, window: int, patch: int = 256) -> None:
        super().__init__()
        if patch <= 0 or patch % 8:
            raise InputError(f"STEERER's patch must be a multiple of 8, not {patch}.")
        self.gaussian, self.patch = Gaussian(sigma, window), patch

    def forward(self, maps: Maps, targets: dict[str, Tensor]) -> dict[str, Tensor]:
        assert maps.levels is not None
        errors, expected = [], []
        for level, heights in enumerate(maps.levels.split(1, dim=1)):
            stride = 2**level
            predicted = STEERER_GAIN * self.gaussian.peak * heights[..., ::stride, ::stride]
            expected.append(STEERER_GAIN * self.gaussian.blur(_sums(_dots(targets), stride)))
            weight = F.avg_pool2d(targets["weight"], stride)
            errors.append(weight * (predicted - expected[-1]).square())
        masks = selection_masks(errors, expected, self.patch)
        return {
            f"loss_level_{level}": (mask * error).mean() / 2**level
            for level, (mask, error) in enumerate(zip(masks, errors, strict=True))
        }


@torch.no_grad()
def selection_masks(errors: list[Tensor], expected: list[Tensor], patch: int) -> list[Tensor]:
    """Where each level is taught, given its squared errors and its target. The finest is first."""
    sides = [patch // 2**level for level in range(len(errors))]
    misfits = []
    for error, target, side in zip(errors, expected, sides, strict=True):
        mean = F.avg_pool2d(error, side, ceil_mode=True)
        misfits.append(mean + _sums(error, side) / (_sums(target, side) + 1e-10))
    winners = torch.stack(misfits).argmin(0)
    masks = []
    for level, (error, side) in enumerate(zip(errors, sides, strict=True)):
        mask = (winners >= level).repeat_interleave(side, 2).repeat_interleave(side, 3)
        masks.append(mask[..., : error.shape[2], : error.shape[3]])
    return masks


def _sums(values: Tensor, side: int) -> Tensor:
    return F.avg_pool2d(values, side, ceil_mode=True, divisor_override=1)


def _dots(targets: dict[str, Tensor]) -> Tensor:
    if "dots" not in targets:
        raise InputError("A density head needs a pipeline that ends in PackTrainInputs.")
    return targets["dots"]
