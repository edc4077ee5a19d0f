"""STEERER: a density at each of four levels, of which each inherits from the coarser one."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call

from mmdpd.errors import InputError
from mmdpd.models.decode_heads.density_head import BaseDensityHead, Counter
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.losses.density import STEERER_GAIN
from mmdpd.models.necks.layers import conv_bn_relu, upsample_to
from mmdpd.registry import MODELS


@MODELS.register_module()
class STEERERHead(BaseDensityHead):
    """From features at strides 4, 8, 16 and 32, densities at strides 1, 2, 4 and 8.

    Args:
        in_channels: Of the four levels, finest first.
        channels: The width that each level is reduced to. It inherits as many again.
        widths: Of the three hidden layers that turn features into a density.
        sigma, window: Of the Gaussian that a head is drawn as, in each level's cells.
        patch: The side, in pixels, of the patches that each choose a level in training.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int = 48,
        widths: Sequence[int] = (64, 32, 16),
        sigma: float = 4,
        window: int = 15,
        patch: int = 256,
    ) -> None:
        if isinstance(in_channels, int) or len(in_channels) != 4:
            raise InputError("STEERERHead's in_channels lists four levels, at strides 4 to 32.")
        loss = dict(type="InheritanceLoss", sigma=sigma, window=window, patch=patch)
        super().__init__(
            in_channels, loss, in_index=[0, 1, 2, 3], input_transform="multiple_select"
        )
        self.reductions = nn.ModuleList(
            nn.Identity() if width == channels else conv_bn_relu(width, channels, 1)
            for width in in_channels[:3]
        )
        self.top = conv_bn_relu(in_channels[3], 2 * channels, 1)
        self.to_level_2, self.to_level_1 = Inheritance(channels), Inheritance(channels)
        self.to_level_0 = _two_layers(2 * channels, channels)
        first, second, third = widths
        self.counter = nn.Sequential(
            nn.Upsample(scale_factor=2, mode="bilinear"),
            conv_bn_relu(2 * channels, first, 3),
            conv_bn_relu(first, second, 3),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            conv_bn_relu(second, third, 3),
            Counter(third),
        )

    def _transform_inputs(self, levels: Sequence[Tensor]) -> Sequence[Tensor]:
        channels = [level.shape[1] for level in levels[:4]]
        if channels != list(self.in_channels):
            raise InputError(
                f"STEERERHead's in_channels is {list(self.in_channels)}, but it is given levels "
                f"of {channels} channels. It needs a backbone's four stages."
            )
        return levels[:4]

    def forward(self, levels: Sequence[Tensor]) -> Maps:
        own = [reduce(level) for reduce, level in zip(self.reductions, levels, strict=False)]
        counted_3 = self.top(levels[3])
        counted_2, passed = self.to_level_2(own[2], counted_3)
        counted_1, passed = self.to_level_1(own[1], passed)
        counted_0 = torch.cat([own[0], self.to_level_0(upsample_to(passed, own[0]))], 1)

        coarser = [self._count_frozen(each) for each in (counted_1, counted_2, counted_3)]
        finest = self.counter(counted_0)
        enlarged = [F.interpolate(each, scale_factor=2**i) for i, each in enumerate(coarser, 1)]
        heights = torch.cat([finest, *enlarged], 1) / (STEERER_GAIN * self.peak)
        return self.as_maps(heights[:, :1], stride=1, levels=heights)

    def _count_frozen(self, features: Tensor) -> Tensor:
        """Only the finest level trains the counter. The others' gradients pass through a copy."""
        if not self.training:
            return self.counter(features)
        copy = {name: value.clone() for name, value in self.counter.state_dict().items()}
        return functional_call(self.counter, copy, features)


class Inheritance(nn.Module):
    """The paper's FSIA. A gate parts the coarser features into those to count, and to pass on."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        wide = 2 * channels
        self.gate = nn.Sequential(_two_layers(wide, wide), nn.Conv2d(wide, 2, 1), nn.Softmax(1))
        self.to_pass, self.to_count = _two_layers(wide, channels), _two_layers(wide, channels)

    def forward(self, own: Tensor, coarser: Tensor) -> tuple[Tensor, Tensor]:
        """The features that this level counts from, and those that the next finer one gets."""
        alpha, beta = upsample_to(self.gate(coarser), own).split(1, dim=1)
        coarser = upsample_to(coarser, own)
        inherited = beta * self.to_count(coarser)
        passed = alpha * self.to_pass(coarser) + inherited
        return torch.cat([own, inherited], 1), torch.cat([own, passed], 1)


def _two_layers(in_channels: int, channels: int) -> nn.Sequential:
    return nn.Sequential(
        conv_bn_relu(in_channels, channels, 3), conv_bn_relu(channels, channels, 3)
    )
