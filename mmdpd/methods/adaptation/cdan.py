import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmdpd.methods.adaptation.responses import Responses, certainty
from mmdpd.models.run_share import run_share
from mmdpd.registry import MODELS

_MOST_INPUTS = 4096  # Beyond this, the paper projects the product at random.
_PROJECTED = 1024


@MODELS.register_module()
class CDAN(nn.Module):
    """Conditional Domain Adversarial Network (Long et al., NeurIPS 2018), in its form CDAN+E.

    A discriminator learns the domain from features ⊗ predictions. The features get its gradient
    reversed, with a weight that rises from 0 to 1 over the run. Within each domain, a sample
    counts for more the lower its prediction's entropy is.
    """

    projection: Tensor | None

    def __init__(self, channels: int, classes: int, hidden: int = 1024) -> None:
        super().__init__()
        inputs, projection = channels * classes, None
        if inputs > _MOST_INPUTS:
            same_on_every_rank = torch.Generator().manual_seed(0)
            inputs = _PROJECTED
            projection = torch.randn(channels + classes, inputs, generator=same_on_every_rank)
        self.register_buffer("projection", projection)
        self.discriminator = nn.Sequential(
            *(nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout()),
            *(nn.Linear(hidden, hidden), nn.ReLU(), nn.Dropout()),
            nn.Linear(hidden, 1),
        )

    def forward(self, source: Responses, target: Responses) -> Tensor:
        return (self._error(source, 1) + self._error(target, -1)) / 2

    def _error(self, responses: Responses, sign: int) -> Tensor:
        errors = -F.logsigmoid(sign * self.discriminator(self._joint(responses)))
        weights = certainty(responses.logits.softmax(1))
        return (weights * errors).sum() / weights.sum()

    def _joint(self, responses: Responses) -> Tensor:
        features, predictions = responses.features.float(), responses.logits.detach().softmax(1)
        reversal = math.tanh(5 * run_share())  # The paper's (1 − e^(−10p)) / (1 + e^(−10p)).
        features = features.detach() - reversal * (features - features.detach())
        if self.projection is None:
            return (features[:, :, None] * predictions[:, None]).flatten(1)
        for_features, for_classes = self.projection.split([features.shape[1], predictions.shape[1]])
        return (features @ for_features) * (predictions @ for_classes) / _PROJECTED**0.5
