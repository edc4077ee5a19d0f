"""What the rest of a crowd says about each of its candidate heads."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from mmdpd.heads import Heads

_SURE_SCORE = 0.55
_CROWD = 5  # Sure heads. Carpets and grilles give many faint candidates, but no sure ones.
_UNSUPPORTED = 0.7  # With no crowd to vouch for it, a candidate keeps this share of its score.
_PEERS = 6
# Heads at one height in the image are about as far from the camera, so sideways counts less.
_PEER_DISTANCE_XY = (0.3, 1)
_SIZE_TOLERANCE = 0.25  # In log extent.


def rescore_in_crowd(heads: Heads, small_extent: float) -> Heads:
    """Raise the scores of very small heads, and lower those of an odd size among their peers.

    The first make only faint peaks at any scale. The second are often torsos, bags or buttons.
    """
    assert heads.scores is not None
    if np.sum(heads.scores > _SURE_SCORE) < _CROWD:
        return replace(heads, scores=heads.scores * _UNSUPPORTED)
    scores = heads.scores * small_head_boost(heads.extents, small_extent)
    likely, places = scores > 0.5, heads.points * _PEER_DISTANCE_XY
    _, peers = KDTree(places[likely]).query(places, min(_PEERS, likely.sum()))
    log_extents = np.log(heads.extents)
    oddness = np.abs(log_extents - np.median(log_extents[likely][peers], 1))
    # At most halved, so that a sure head survives: someone may well stand next to the camera.
    fit = np.exp(-1.5 * (oddness - _SIZE_TOLERANCE)).clip(0.5, 1)
    return replace(heads, scores=(scores * fit).clip(max=1))


def small_head_boost(extents: np.ndarray, small_extent: float) -> np.ndarray:
    return (small_extent / extents).clip(1)
