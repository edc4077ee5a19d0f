from dataclasses import dataclass, replace
from typing import Any

from scipy.special import expit, logit

from mmdpd.heads import Heads


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a line in log odds, from a head's score to its chance of being right."""

    slope: float
    shift: float

    def __call__(self, heads: Heads) -> Heads:
        if heads.scores is None:
            return heads
        return replace(heads, scores=self.chance(heads.scores.clip(0, 1)))

    def chance(self, scores: Any) -> Any:
        return expit(self.slope * logit(scores) + self.shift)

    def before(self, chance: float) -> float:
        """The score that becomes this chance."""
        return float(expit((logit(chance) - self.shift) / self.slope))
