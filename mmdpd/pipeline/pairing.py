"""Recognising one head in two sets of predictions."""

import numpy as np

from mmdpd.pipeline.neighbours import nearest


def pair_up(new_xy: np.ndarray, known_xy: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
    """For each new point, the known point that it repeats, or -1.

    That is its nearest one, if within `reach` and if no other new point has a closer claim.
    """
    partners = np.full(len(new_xy), -1)
    if len(new_xy) and len(known_xy):
        distances, known = map(np.ravel, nearest(new_xy, known_xy))
        claimants = np.flatnonzero(distances <= reach)
        claimants = claimants[distances[claimants].argsort()]
        winners = claimants[np.unique(known[claimants], return_index=True)[1]]
        partners[winners] = known[winners]
    return partners
