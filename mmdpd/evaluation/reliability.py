"""How often heads of each score are right, and the calibration that follows from it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, logit

from mmdpd.evaluation.matching import Radius, match
from mmdpd.heads import Heads
from mmdpd.pipeline.calibration import Calibration

_EDGES = np.linspace(0, 1, 51)


class Verdicts(NamedTuple):
    """A set's candidates, in bands of score.

    Attributes:
        scores: The least score of each band.
        candidates: How many it holds.
        right: How many more true heads are found with it than with the higher bands alone.
        true: How many heads the set has.
    """

    scores: np.ndarray
    candidates: np.ndarray
    right: np.ndarray
    true: int

    @classmethod
    def of(cls, images: Sequence[tuple[Heads, Heads]], radius: Radius) -> Self:
        """From each image's predicted and true heads."""
        kept, found = np.zeros((2, len(_EDGES)), int)
        for predicted, truth in images:
            for band, least in enumerate(_EDGES[:-1]):
                heads = predicted.scoring(least)
                kept[band] += len(heads)
                found[band] += np.sum(match(heads, truth, radius) >= 0)
        return cls(_EDGES[:-1], -np.diff(kept), -np.diff(found), sum(len(t) for _, t in images))

    def share_right(self, low: float, high: float) -> float:
        """Of the candidates that score from `low` up to `high`."""
        bands = (low < _middles(self)) & (_middles(self) < high)
        return self.right[bands].sum() / max(self.candidates[bands].sum(), 1)

    def f1(self) -> np.ndarray:
        """With each band's score as the least."""
        found, kept = (np.cumsum(each[::-1])[::-1] for each in (self.right, self.candidates))
        return 2 * found / np.maximum(kept + self.true, 1)


def fit_calibration(sets: Sequence[Verdicts]) -> Calibration:
    """The likeliest line in log odds. Each set has the same say, however many heads it holds."""

    def surprise(line: np.ndarray) -> float:
        total = 0
        for each in sets:
            log_odds, wrong = (
                line[0] * logit(_middles(each)) + line[1],
                each.candidates - each.right,
            )
            total -= (each.right @ log_expit(log_odds) + wrong @ log_expit(-log_odds)) / each.true
        return total

    return Calibration(*minimize(surprise, (1, 0)).x.tolist())


def best_min_score(sets: Sequence[Verdicts]) -> float:
    """Where the sets' mean F1 is highest."""
    return float(sets[0].scores[np.mean([each.f1() for each in sets], 0).argmax()])


def _middles(verdicts: Verdicts) -> np.ndarray:
    return verdicts.scores + _EDGES[1] / 2
