"""A largest matching in a graph whose edges each join a left node to a right one."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow


def largest_matching(left: np.ndarray, right: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` left nodes, its partner or -1."""
    partners = np.full(count, -1)
    # A node's only edge is always part of some largest matching. In a crowd, that settles most.
    is_only = (np.bincount(left)[left] == 1) | (np.bincount(right)[right] == 1)
    only = np.flatnonzero(is_only)
    for side in (left, right):
        only = only[np.unique(side[only], return_index=True)[1]]
    partners[left[only]] = right[only]
    is_open = (partners[left] < 0) & ~np.isin(right, right[only])
    if is_open.any():
        matched_left, matched_right = _by_flow(left[is_open], right[is_open])
        partners[matched_left] = matched_right
    return partners


def _by_flow(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matched edges. SciPy's own bipartite matching takes exponential time on dense crowds."""
    (lefts, left), (rights, right) = (np.unique(s, return_inverse=True) for s in (left, right))
    first_right, source = len(lefts), len(lefts) + len(rights)
    sink = source + 1
    starts = np.r_[left, first_right:source, np.full(len(lefts), source)]
    ends = np.r_[first_right + right, np.full(len(rights), sink), :first_right]
    edges = starts.astype(np.int32), ends.astype(np.int32)
    network = csr_array((np.ones(len(starts), np.int32), edges), shape=(sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow
    rows, columns = (flow[:first_right] > 0).nonzero()
    return lefts[rows], rights[columns - first_right]
