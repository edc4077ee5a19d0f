"""Which prediction found which head."""

from math import isqrt
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from mmdpd.errors import InputError
from mmdpd.heads import Heads
from mmdpd.ranges import unroll

Radius = Literal["small", "large"] | float
# Pairs whose distance is worked out. The densest public images have under a million.
MAX_PAIRS = 20_000_000
_WIDEST = 1e9  # Pixels. Points further out are still matched, only more slowly.


def has_radii(truth: Heads) -> bool:
    """Whether every head can be scored at the large and the small radius."""
    return not len(truth) or (truth.radii is not None and not np.isnan(truth.radii).any())


def match(predicted: Heads, truth: Heads, radius: Radius) -> np.ndarray:
    """For each true head, the index of its prediction in a largest matching, or -1."""
    if not len(truth):
        return np.empty(0, int)
    radii = _match_radii(truth, radius)
    if not len(predicted):
        return np.full(len(truth), -1)
    heads, predictions = _pairs_within(truth.points, radii, predicted.points)
    row_starts = np.bincount(heads + 1, minlength=len(truth) + 1).cumsum(dtype=np.int32)
    graph = csr_array(
        (np.ones(len(heads), bool), predictions.astype(np.int32), row_starts),
        shape=(len(truth), len(predicted)),
    )
    return maximum_bipartite_matching(graph, perm_type="column")


def _pairs_within(
    centres_xy: np.ndarray, radii: np.ndarray, points_xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each centre, in order, and of each point within its radius.

    The points are sorted as text is read: by horizontal band, then from left to right. Those near
    a centre are then one run in each band. SciPy's k-d tree takes about three times as long.
    """
    (centre_x, centre_y), (x, y) = centres_xy.T, points_xy.T
    band_size = 4 * isqrt(len(y))
    edges = np.sort(y)[band_size::band_size]
    places = _place(edges.searchsorted(y), x)
    order = places.argsort()
    places = places[order]

    top, bottom = edges.searchsorted([centre_y - radii, centre_y + radii])
    centres, bands = _runs(top, bottom + 1)
    left, right = (_place(bands, (centre_x + side)[centres]) for side in (-radii, radii))
    runs, ranks = _runs(places.searchsorted(left), places.searchsorted(right, "right"))

    centres, points = centres[runs], order[ranks]
    squares = (centre_x[centres] - x[points]) ** 2 + (centre_y[centres] - y[points]) ** 2
    # A few published radii are negative, which nothing is within.
    within = squares <= (radii * np.abs(radii))[centres]
    return centres[within], points[within]


def _place(bands: np.ndarray | np.intp, x: np.ndarray) -> np.ndarray:
    return bands * 4 * _WIDEST + np.minimum(np.maximum(x, -_WIDEST), _WIDEST)


def _runs(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.maximum(stops - starts, 0)
    if lengths.sum() > MAX_PAIRS:
        raise InputError(f"over {MAX_PAIRS:,} pairs lie in or near reach. Use a smaller radius.")
    return unroll(lengths, starts)


def _match_radii(truth: Heads, radius: Radius) -> np.ndarray:
    if not isinstance(radius, str):
        return np.full(len(truth), radius)
    if truth.radii is None or not has_radii(truth):
        raise InputError(
            f"heads without a size have no {radius} radius. Give a radius in pixels, such as 8."
        )
    return truth.radii[:, ("small", "large").index(radius)]
