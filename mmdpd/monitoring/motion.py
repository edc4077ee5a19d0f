"""Where a head will be next, and which of a frame's heads it is."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching
from scipy.spatial import KDTree

# Standard deviations along one axis. The unit is the head's own size, about a quarter of a metre.
_JITTER = 0.3  # Of where a head is found.
_SPEED = 3.0  # Of a newcomer's speed, a second. People walk at about 5.
_SWERVE = 2.0  # Of the change of speed in a second.
_SIZE_SPREAD = 0.4  # Of the log of a head's estimated size.
_SIZE_MEMORY = 0.7
_CANDIDATES = 8  # The nearest heads that a track chooses from.
_GATE = 5.5  # The worst misfit, as a negative log likelihood: 3.3 standard deviations.
_OPEN_SPACE = 30  # The radius that a few heads are taken to be spread over.


class Motion:
    """A Kalman filter of one head at constant velocity. The two axes share their variances."""

    def __init__(self, point: np.ndarray, size: float) -> None:
        self.point, self.velocity, self.size = point, np.zeros(2), size
        self.point_variance, self.covariance, self.speed_variance = _JITTER**2, 0.0, _SPEED**2

    @property
    def spread(self) -> float:
        """How far from `point` the head may be found: a standard deviation, in head sizes."""
        return math.sqrt(self.point_variance + _JITTER**2)

    def advance(self, seconds: float) -> None:
        swerve = _SWERVE**2 * seconds
        self.point = self.point + self.velocity * seconds
        self.point_variance += seconds * (
            2 * self.covariance + seconds * (self.speed_variance + swerve / 3)
        )
        self.covariance += seconds * (self.speed_variance + swerve / 2)
        self.speed_variance += swerve

    def correct(self, point: np.ndarray, size: float) -> None:
        surprise, variance = point - self.point, self.spread**2
        point_gain, speed_gain = self.point_variance / variance, self.covariance / variance
        self.point = self.point + point_gain * surprise
        self.velocity = self.velocity + speed_gain * surprise
        self.speed_variance -= speed_gain * self.covariance
        self.covariance *= 1 - point_gain
        self.point_variance *= 1 - point_gain
        self.size = _SIZE_MEMORY * self.size + (1 - _SIZE_MEMORY) * size


def assign(
    motions: Sequence[Motion], points: np.ndarray, sizes: np.ndarray, least_odds: float
) -> np.ndarray:
    """Each track's head, or -1, in the likeliest pairing of all.

    A head must be `least_odds` times likelier to be the track's own than a stranger who happens
    to be there, which in a crowd takes a much closer fit than in an empty street.
    """
    tracks, heads = len(motions), len(points)
    if not tracks or not heads:
        return np.full(tracks, -1)
    spreads = np.array([[motion.spread] for motion in motions])
    own_sizes = np.array([[motion.size] for motion in motions])
    ranks = list(range(1, min(_CANDIDATES, heads) + 1))
    pixels, nearby = KDTree(points).query([motion.point for motion in motions], ranks)
    distances, growth = pixels / own_sizes, np.log(sizes[nearby] / own_sizes)
    misfits = ((distances / spreads) ** 2 + (growth / _SIZE_SPREAD) ** 2) / 2

    radii = distances[:, -1:].clip(1 if heads >= _CANDIDATES else _OPEN_SPACE)
    strangers = len(ranks) / (np.pi * radii**2)
    odds = np.exp(-misfits) / (2 * np.pi * spreads**2) / strangers
    possible = (misfits <= _GATE) & (odds >= least_odds)

    # Each track has one more column of its own, which stands for no head.
    vagueness = 2 * np.log(spreads / _JITTER)
    costs = np.column_stack([misfits + vagueness, np.full(tracks, _GATE + vagueness.max())])
    columns = np.column_stack([nearby, heads + np.arange(tracks)])
    possible = np.column_stack([possible, np.ones(tracks, bool)])
    graph = coo_array((costs[possible], (np.nonzero(possible)[0], columns[possible])))
    chosen = min_weight_full_bipartite_matching(graph.tocsr())[1]
    return np.where(chosen < heads, chosen, -1)
