"""Which prediction found which head."""

from itertools import chain
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import KDTree

from mmdpd.errors import InputError
from mmdpd.heads import Heads

Radius = Literal["small", "large"] | float
MAX_PAIRS = 20_000_000  # The densest public images have under a million.
_PAIRS_AT_ONCE = 4_000_000  # At worst. So too many pairs are refused before all are listed.
_FARTHEST = 1e100  # Pixels. The tree squares its distances, which must not overflow.


def has_radii(truth: Heads) -> bool:
    """Whether every head can be scored at the large and the small radius."""
    return not len(truth) or (truth.radii is not None and not np.isnan(truth.radii).any())


def match(predicted: Heads, truth: Heads, radius: Radius) -> np.ndarray:
    """For each true head, the index of its prediction in a largest matching, or -1."""
    radii = match_radii(truth, radius)
    if not len(truth) or not len(predicted):
        return np.full(len(truth), -1)
    heads, predictions = _pairs_in_reach(truth.points, radii, predicted.points)
    return _largest_matching(heads, predictions, len(truth), len(predicted))


def match_radii(truth: Heads, radius: Radius) -> np.ndarray:
    if not len(truth):
        return np.empty(0)
    if not isinstance(radius, str):
        return np.full(len(truth), radius)
    if truth.radii is None or not has_radii(truth):
        raise InputError(
            f"heads without a size have no {radius} radius. Give a radius in pixels, such as 8."
        )
    return truth.radii[:, ("small", "large").index(radius)]


def _pairs_in_reach(
    centres_xy: np.ndarray, radii: np.ndarray, points_xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each centre, and of each point within its radius."""
    tree = KDTree(points_xy.clip(-_FARTHEST, _FARTHEST))
    centres_xy = centres_xy.clip(-_FARTHEST, _FARTHEST)
    reaching = np.flatnonzero(radii >= 0)  # A few published radii are negative.
    counts, total, points = np.zeros(len(radii), int), 0, []
    for group in np.array_split(reaching, len(reaching) * tree.n // _PAIRS_AT_ONCE + 1):
        found = tree.query_ball_point(centres_xy[group], radii[group], return_sorted=False)
        counts[group] = list(map(len, found))
        if (total := total + counts[group].sum()) > MAX_PAIRS:
            raise InputError(f"over {MAX_PAIRS:,} pairs lie within reach. Use a smaller radius.")
        points.append(np.fromiter(chain.from_iterable(found), int))
    return np.arange(len(radii)).repeat(counts), np.concatenate(points)


def _largest_matching(left: np.ndarray, right: np.ndarray, lefts: int, rights: int) -> np.ndarray:
    """For each left node of a graph with these edges, its partner on the right or -1.

    It is a maximum flow from a source, through the left and the right nodes, to a sink. SciPy's own
    bipartite matching takes exponential time on dense crowds.
    """
    source, sink = lefts + rights, lefts + rights + 1
    starts = np.concatenate([np.full(lefts, source), left, lefts + np.arange(rights)])
    ends = np.concatenate([np.arange(lefts), lefts + right, np.full(rights, sink)])
    edges = starts.astype(np.int32), ends.astype(np.int32)
    network = csr_array((np.ones(len(starts), np.int32), edges), shape=(sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow.tocoo()
    is_matched = (flow.row < lefts) & (flow.data > 0)
    partners = np.full(lefts, -1)
    partners[flow.row[is_matched]] = flow.col[is_matched] - lefts
    return partners
