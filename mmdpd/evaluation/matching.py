"""Which prediction found which head."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from mmdpd.errors import InputError
from mmdpd.evaluation.bipartite import largest_matching
from mmdpd.evaluation.nearby import pairs_within
from mmdpd.heads import Heads

Radius = Literal["small", "large"] | float
_BATCH = 20_000  # Pairs. The solver takes longer to start than to match a usual image.


class _Pairs(NamedTuple):
    """The indices of heads and of the predictions within their reach, and how many there are."""

    heads: np.ndarray
    predictions: np.ndarray
    counts: tuple[int, int]


def has_radii(truth: Heads) -> bool:
    """Whether every head can be scored at the large and the small radius."""
    return not len(truth) or (truth.radii is not None and not np.isnan(truth.radii).any())


def match(predicted: Heads, truth: Heads, radius: Radius) -> np.ndarray:
    """For each true head, the index of its prediction in a largest matching, or -1."""
    return next(match_each([(predicted, truth)], radius))


def match_each(images: Iterable[tuple[Heads, Heads]], radius: Radius) -> Iterator[np.ndarray]:
    """`match` for the predicted and true heads of each of many images."""
    batch, size = [], 0
    for predicted, truth in images:
        heads, predictions = pairs_within(
            truth.points, _match_radii(truth, radius), predicted.points
        )
        batch.append(_Pairs(heads, predictions, (len(truth), len(predicted))))
        if (size := size + len(heads)) > _BATCH:
            yield from _match_as_one(batch)
            batch, size = [], 0
    if batch:
        yield from _match_as_one(batch)


def _match_as_one(batch: list[_Pairs]) -> Iterator[np.ndarray]:
    starts = np.cumsum([(0, 0), *(pairs.counts for pairs in batch)], axis=0)
    heads, predictions = (
        np.concatenate([pairs[side] + starts[n, side] for n, pairs in enumerate(batch)])
        for side in (0, 1)
    )
    partners = largest_matching(heads, predictions, starts[-1, 0])
    for own, first in zip(np.split(partners, starts[1:-1, 0]), starts[:-1, 1], strict=True):
        yield np.maximum(own - first, -1)


def _match_radii(truth: Heads, radius: Radius) -> np.ndarray:
    if not len(truth):
        return np.empty(0)
    if not isinstance(radius, str):
        return np.full(len(truth), radius)
    if truth.radii is None or not has_radii(truth):
        raise InputError(
            f"heads without a size have no {radius} radius. Give a radius in pixels, such as 8."
        )
    return truth.radii[:, ("small", "large").index(radius)]
