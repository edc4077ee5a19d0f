"""How often heads of each score are right, and the calibration that follows from it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_expit

from mmdpd.evaluation.matching import Radius, match, match_radii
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


def fit_calibration(sets: Sequence[Sequence[tuple[Heads, Heads]]], radius: Radius) -> Calibration:
    """The likeliest one, from each image's candidates and true heads.

    Each set has the same say, however many heads it holds.
    """
    images = [(*pair, 1 / sum(len(truth) for _, truth in own)) for own in sets for pair in own]
    evidence = np.vstack([Calibration(1, 0).evidence(heads) for heads, _, _ in images])
    signs = np.concatenate([2 * _are_right(heads, truth, radius) - 1 for heads, truth, _ in images])
    says = np.concatenate([np.full(len(heads), say) for heads, _, say in images])
    fit = minimize(lambda weights: -says @ log_expit(signs * (evidence @ weights)), (1, 0, 0, 0))
    return Calibration(*fit.x.tolist())


def _are_right(candidates: Heads, truth: Heads, radius: Radius) -> np.ndarray:
    """From the surest down, each candidate takes the nearest true head in reach that is free."""
    distances = cdist(candidates.points, truth.points)
    distances[distances > match_radii(truth, radius)] = np.inf
    is_right = np.zeros(len(candidates), bool)
    for row in np.argsort(-np.asarray(candidates.scores)):
        if np.isfinite(distances[row]).any():
            is_right[row], distances[:, distances[row].argmin()] = True, np.inf
    return is_right


def best_min_score(sets: Sequence[Verdicts]) -> float:
    """Where the sets' mean F1 is highest."""
    return float(sets[0].scores[np.mean([each.f1() for each in sets], 0).argmax()])


def _middles(verdicts: Verdicts) -> np.ndarray:
    return verdicts.scores + _EDGES[1] / 2
