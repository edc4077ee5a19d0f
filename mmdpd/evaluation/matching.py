"""Which prediction found which head."""

from functools import partial
from itertools import chain
from typing import Literal

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree

from mmdpd.errors import InputError
from mmdpd.heads import Heads

Radius = Literal["small", "large"] | float
# Pairs within reach of each other. The densest public images have under a million.
MAX_PAIRS = 20_000_000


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
    # A few published radii are negative, which nothing is within.
    reachable = radii >= 0
    tree = KDTree(predicted.points, balanced_tree=False)
    near = partial(tree.query_ball_point, truth.points[reachable], radii[reachable])
    if len(truth) * len(predicted) > MAX_PAIRS and near(return_length=True).sum() > MAX_PAIRS:
        raise InputError(f"over {MAX_PAIRS:,} pairs lie within the radius. Use a smaller radius.")
    neighbours, counts = near(), np.zeros(len(truth), int)
    counts[reachable] = list(map(len, neighbours))
    columns = np.fromiter(chain.from_iterable(neighbours), np.int32)
    row_starts = np.r_[0, counts.cumsum()].astype(np.int32)
    graph = csr_array(
        (np.ones(len(columns), bool), columns, row_starts), shape=(len(truth), len(predicted))
    )
    return maximum_bipartite_matching(graph, perm_type="column")


def _match_radii(truth: Heads, radius: Radius) -> np.ndarray:
    if not isinstance(radius, str):
        return np.full(len(truth), radius)
    if truth.radii is None or not has_radii(truth):
        raise InputError(
            f"heads without a size have no {radius} radius. Give a radius in pixels, such as 8."
        )
    return truth.radii[:, ("small", "large").index(radius)]
