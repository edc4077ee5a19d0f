"""How often heads of each score are right, and the calibration that follows from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import log_expit

from mmdpd.evaluation.matching import Radius, match, match_radii
from mmdpd.heads import Heads
from mmdpd.pipeline.calibration import Calibration

_EDGES = np.linspace(0, 1, 51)


class Searched(NamedTuple):
    """An image's candidates, the finest scale that they were sought at, and its true heads."""

    candidates: Heads
    scale: float
    truth: Heads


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


def fit_calibration(
    form: Calibration, sets: Sequence[Sequence[Searched]], radius: Radius
) -> Calibration:
    """The likeliest weights for a calibration, whose other settings stay.

    Each set has the same say, however many heads it holds.
    """
    images = [image for own in sets for image in own]
    evidence = np.vstack([form.evidence(heads, scale) for heads, scale, _ in images])
    signs = np.concatenate([2 * _are_right(heads, truth, radius) - 1 for heads, _, truth in images])
    says = np.repeat(
        [1 / sum(len(image.truth) for image in own) for own in sets],
        [sum(len(image.candidates) for image in own) for own in sets],
    )
    fit = minimize(lambda weights: -says @ log_expit(signs * (evidence @ weights)), (1, 0, 0, 0))
    slope, shift, doubt, certainty = fit.x.tolist()
    return replace(form, slope=slope, shift=shift, doubt=doubt, certainty=certainty)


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
