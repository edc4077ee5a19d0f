"""Localisation and count scores over a set of images."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mmdpd.evaluation.matching import Radius, match
from mmdpd.heads import Heads


@dataclass(frozen=True, eq=False)
class Tally:
    """What one image adds to the scores."""

    predicted: int
    true: int
    found: int
    true_levels: np.ndarray
    found_levels: np.ndarray

    @classmethod
    def of(cls, predicted: Heads, truth: Heads, radius: Radius) -> Self:
        found = match(predicted, truth, radius) >= 0
        levels = np.full(len(truth), np.nan) if truth.levels is None else truth.levels
        return cls(len(predicted), len(truth), int(found.sum()), levels, levels[found])


def summarize(tallies: Sequence[Tally]) -> dict[str, float]:
    """F1, precision and recall in percent, from counts summed over the set, and count errors.

    `bias` is the mean of the predicted count less the true one: above 0, too many are counted.
    """
    predicted = np.array([tally.predicted for tally in tallies])
    true = np.array([tally.true for tally in tallies])
    found = sum(tally.found for tally in tallies)
    errors = np.abs(predicted - true)
    relative_errors = errors[true > 0] / true[true > 0]
    return {
        "f1": 100 * _ratio(2 * found, predicted.sum() + true.sum()),
        "precision": 100 * _ratio(found, predicted.sum()),
        "recall": 100 * _ratio(found, true.sum()),
        "tp": found,
        "fp": int(predicted.sum()) - found,
        "fn": int(true.sum()) - found,
        "mae": _ratio(errors.sum(), len(errors)),
        "rmse": _ratio((errors**2).sum(), len(errors)) ** 0.5,
        "nae": _ratio(relative_errors.sum(), len(relative_errors)),
        "bias": _ratio((predicted - true).sum(), len(errors)),
        "images": len(tallies),
        **_recall_by_level(tallies),
    }


def _recall_by_level(tallies: Sequence[Tally]) -> dict[str, float]:
    true = _count(np.concatenate([[], *(tally.true_levels for tally in tallies)]))
    found = _count(np.concatenate([[], *(tally.found_levels for tally in tallies)]))
    return {
        f"recall_level_{level}": 100 * found.get(level, 0) / count for level, count in true.items()
    }


def _count(levels: np.ndarray) -> dict[int, int]:
    kinds, counts = np.unique(levels[~np.isnan(levels)].astype(int), return_counts=True)
    return dict(zip(kinds.tolist(), counts.tolist(), strict=True))


def _ratio(part: float | np.number, whole: float | np.number) -> float:
    return float(part / whole) if whole else 0.0
