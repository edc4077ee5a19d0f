"""The points within each of many circles. SciPy's k-d tree takes three times as long."""

from math import isqrt

import numpy as np

from mmdpd.errors import InputError
from mmdpd.ranges import unroll

# Pairs whose distance is worked out. The densest public images have under a million.
MAX_PAIRS = 20_000_000
# Both in pixels.
_WIDEST = 1e7  # Points further out are still found, only more slowly.
_SLACK = 1e-3  # For rounding, or 4.2 − 4 would lie to the right of 0.2.


def pairs_within(
    centres_xy: np.ndarray, radii: np.ndarray, points_xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each centre, and of each point within its radius.

    The points are sorted as text is read: by horizontal band, then from left to right. Those near
    a centre are then one run in each band.
    """
    (centre_x, centre_y), (x, y) = centres_xy.T, points_xy.T
    band_size = 8 * isqrt(len(y) + 1)
    edges = np.sort(y)[band_size::band_size]
    places = _place(edges.searchsorted(y), x)
    order = places.argsort()
    places, x, y = places[order], x[order], y[order]

    reach = radii + _SLACK
    top, bottom = edges.searchsorted(centre_y - reach), edges.searchsorted(centre_y + reach)
    centres, bands = _runs(top, bottom + 1)
    middle, reach = _place(bands, centre_x[centres]), np.minimum(reach, 2 * _WIDEST)[centres]
    runs, ranks = _runs(
        places.searchsorted(middle - reach), places.searchsorted(middle + reach, "right")
    )

    centres = centres[runs]
    squares = (centre_x[centres] - x[ranks]) ** 2 + (centre_y[centres] - y[ranks]) ** 2
    # A few published radii are negative, which nothing is within.
    within = (squares <= (radii * np.abs(radii))[centres]).nonzero()
    return centres[within], order[ranks[within]]


def _place(bands: np.ndarray | np.intp, x: np.ndarray) -> np.ndarray:
    return bands * (8 * _WIDEST) + np.minimum(np.maximum(x, -_WIDEST), _WIDEST)


def _runs(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = np.maximum(stops - starts, 0)
    if lengths.sum() > MAX_PAIRS:
        raise InputError(f"over {MAX_PAIRS:,} pairs lie in or near reach. Use a smaller radius.")
    return unroll(lengths, starts)
