import torch
from torch import Tensor, nn

from mmdpd.methods.adaptation.responses import Responses
from mmdpd.registry import MODELS


@MODELS.register_module()
class BNM(nn.Module):
    """Batch Nuclear-norm Maximisation (Cui et al., CVPR 2020): minus the mean singular value.

    Args:
        batch: Singular values grow as √N. Given this, the loss has the size that it would have for
            so many samples, however many there are.
    """

    def __init__(self, batch: int | None = None) -> None:
        super().__init__()
        self.batch = batch

    def forward(self, source: Responses, target: Responses) -> Tensor:
        count, classes = target.logits.shape
        batch = self.batch or count
        norm = torch.linalg.svdvals(target.logits.softmax(1)).sum()
        return -norm * (batch / count) ** 0.5 / min(batch, classes)
