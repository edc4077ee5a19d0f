"""A faster max pool for the layers that take no gradient."""

import torch
from torch import Tensor, nn


class SlicedMaxPool(nn.MaxPool2d):
    """The same values from maxima of slices. PyTorch's CPU kernel also finds each one's index."""

    def forward(self, values: Tensor) -> Tensor:
        is_plain = values.requires_grad or values.is_cuda or torch.compiler.is_compiling()
        if is_plain or values.shape[2] % 2 or values.shape[3] % 2:
            return super().forward(values)
        for _ in range(2):
            even, odd = values[:, :, 0::2], values[:, :, 1::2]
            pooled = torch.maximum(even, odd)
            if self.kernel_size == 3:
                pooled[:, :, 1:].clamp_(min=odd[:, :, :-1])
            values = pooled.transpose(2, 3)
        return values


def speed_up_pools(model: nn.Module) -> None:
    """Replace ResNet's and VGG's max pools, which halve the size."""
    for module in list(model.modules()):
        for name, layer in module.named_children():
            if type(layer) is nn.MaxPool2d and not layer.ceil_mode and layer.dilation == 1:
                shape = layer.kernel_size, layer.stride, layer.padding
                if shape in ((3, 2, 1), (2, 2, 0)):
                    setattr(module, name, SlicedMaxPool(*shape))
