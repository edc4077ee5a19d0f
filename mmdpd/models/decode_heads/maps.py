from typing import NamedTuple, Self

import torch
import torch.nn.functional as F
from torch import Tensor

from mmdpd.models.decode_heads.threshold import binarize


class Maps(NamedTuple):
    """What the locator says of a batch: fp32 maps of shape (B, 1, H, W).

    Attributes:
        log_extent: The room that a head takes, in log pixels, at the features' stride.
        density, levels: As in `TileMaps`, from a head that counts.
    """

    logits: Tensor
    confidence: Tensor
    threshold: Tensor
    log_extent: Tensor | None = None
    density: Tensor | None = None
    levels: Tensor | None = None

    @property
    def binary(self) -> Tensor:
        return binarize(self.confidence, self.threshold)

    def class_logits(self) -> Tensor:
        """(B, 2, H, W) for background and head, of which the larger gives the binary map."""
        return torch.cat([self.threshold.logit(), self.logits], 1)

    def resized(self, size_hw: tuple[int, ...]) -> Self:
        if self.logits.shape[2:] == size_hw:
            return self
        logits, threshold = (
            F.interpolate(each, size_hw, mode="bilinear") for each in (self.logits, self.threshold)
        )
        return self._replace(logits=logits, confidence=logits.sigmoid(), threshold=threshold)
