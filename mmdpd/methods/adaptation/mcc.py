from torch import Tensor, nn

from mmdpd.methods.adaptation.responses import Responses, certainty
from mmdpd.registry import MODELS


@MODELS.register_module()
class MCC(nn.Module):
    """Minimum Class Confusion (Jin et al., ECCV 2020)."""

    def __init__(self, temperature: float = 2.5) -> None:
        super().__init__()
        self.temperature = temperature

    def forward(self, source: Responses, target: Responses) -> Tensor:
        probabilities = (target.logits / self.temperature).softmax(1)
        confusion = (certainty(probabilities) * probabilities).T @ probabilities
        # Each row sums to 1, so what is off the diagonal is what is not on it.
        return 1 - (confusion.diagonal() / confusion.sum(1).clamp(1e-12)).mean()
