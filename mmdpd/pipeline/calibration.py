from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from mmdpd.heads import Heads


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a line in log odds, from a head's score to its chance of being right."""

    slope: float
    shift: float

    def __call__(self, heads: Heads) -> Heads:
        log_odds = logit(np.clip(np.asarray(heads.scores if len(heads) else []), 0, 1))
        return replace(heads, scores=expit(self.slope * log_odds + self.shift))

    def before(self, chance: float) -> float:
        """The score that becomes this chance."""
        return float(expit((logit(chance) - self.shift) / self.slope))
