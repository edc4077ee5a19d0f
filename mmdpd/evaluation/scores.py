"""Localisation and count scores over a set of images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mmdpd.evaluation.matching import Radius, match
from mmdpd.heads import Heads


@dataclass(frozen=True)
class Tally:
    """What one image adds to the scores."""

    predicted: int
    true: int
    found: int
    true_by_level: Counter[int]
    found_by_level: Counter[int]

    @classmethod
    def of(cls, predicted: Heads, truth: Heads, radius: Radius) -> Self:
        found = match(predicted, truth, radius) >= 0
        return cls(
            len(predicted), len(truth), int(found.sum()), _levels(truth), _levels(truth[found])
        )


def summarize(tallies: Sequence[Tally]) -> dict[str, float]:
    """F1, precision and recall in percent, from counts summed over the set, and count errors."""
    predicted = np.array([tally.predicted for tally in tallies])
    true = np.array([tally.true for tally in tallies])
    found = sum(tally.found for tally in tallies)
    errors = np.abs(predicted - true)
    relative_errors = errors[true > 0] / true[true > 0]
    true_by_level = sum((tally.true_by_level for tally in tallies), Counter())
    found_by_level = sum((tally.found_by_level for tally in tallies), Counter())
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
        "images": len(tallies),
        **{
            f"recall_level_{level}": 100 * found_by_level[level] / count
            for level, count in sorted(true_by_level.items())
        },
    }


def _levels(heads: Heads) -> Counter[int]:
    if heads.levels is None:
        return Counter()
    return Counter(heads.levels[~np.isnan(heads.levels)].astype(int).tolist())


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
