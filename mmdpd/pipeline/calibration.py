from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from mmdpd.heads import Heads
from mmdpd.pipeline.neighbours import nearest

_NEIGHBOURS = 64  # Even in the densest crowd, any others are too far away to count.
_SUREST = 0.999


@dataclass(frozen=True)
class Calibration:
    """A logistic model of the chance that a candidate is right. `tools/calibrate.py` fits it.

    Where heads are too small to make out, a faint candidate among other faint ones is mostly a
    head. Among sure ones it is mostly a shoulder or a bag.

    Attributes:
        slope: The weight of the log odds of its own score.
        doubt, certainty: The weights of the doubtful and of the sure candidates around it.
        reach: How far around it they count: a Gaussian's deviation, in its extents.
        blurred_extent: They count by half if the finest scale shows it at this extent, in the
            network's pixels, and ever less if larger. With None, they count in full for any head.
    """

    slope: float
    shift: float
    doubt: float = 0
    certainty: float = 0
    reach: float = 2
    blurred_extent: float | None = None

    def __call__(self, heads: Heads, scale: float) -> Heads:
        """`scale` is the finest at which their image may be searched."""
        if heads.scores is None:
            return heads
        return replace(heads, scores=_chance(self.evidence(heads, scale) @ astuple(self)[:4]))

    def evidence(self, heads: Heads, scale: float) -> np.ndarray:
        """(N, 4) what `slope`, `shift`, `doubt` and `certainty` multiply."""
        scores = np.clip(np.asarray(heads.scores), 1 - _SUREST, _SUREST)
        around = np.zeros((2, len(heads)))
        if len(heads) > 1 and heads.sizes is not None:
            with_itself = nearest(heads.points, heads.points, _NEIGHBOURS)
            distances, nearby = (each[:, 1:] for each in with_itself)
            nearness = np.exp(-((distances / (self.reach * heads.extents[:, None])) ** 2) / 2)
            around[:] = [(nearness * v[nearby]).sum(1) for v in (scores * (1 - scores), scores**2)]
            # Squared, so that a few neighbours count for next to nothing.
            around = np.log1p(around) ** 2
            if self.blurred_extent:
                around /= 1 + (heads.extents * scale / self.blurred_extent) ** 4
        return np.column_stack([log_odds(scores), np.ones(len(heads)), *around])

    def before(self, chance: float) -> float:
        """The score that gives a lone candidate this chance."""
        return float(_chance((log_odds(chance) - self.shift) / self.slope))


def log_odds(chance: np.ndarray | float) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(chance) - np.log1p(-chance)


def _chance(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
