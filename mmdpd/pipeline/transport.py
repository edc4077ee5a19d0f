"""OT-M: the points of mass 1 that are nearest to a density map, by optimal transport.

Lengths are in cells of the map. Only near cells and points are paired, so that memory and time
grow with their sum and not their product.
"""

import numpy as np

from mmdpd.pipeline.neighbours import nearest

_NEAR = 8  # The points that a cell may send its mass to.
_FAINTEST = 1e-5  # Heads in a cell.
_STEPS = 10  # Of Sinkhorn's, in a round.
_SOFTEST = 8  # A round's first ε, as a multiple of its last.
_SETTLED = 0.02  # No point moves further in the last round, or is further from a mass of 1.


def points_of(density: np.ndarray, epsilon: float = 1, rounds: int = 32) -> np.ndarray:
    """(N, 2) x and y of as many points as the map sums to, but no more than it has cells."""
    y, x = np.nonzero(density > _FAINTEST)
    cells, masses = np.column_stack([x, y]).astype(float), density[y, x].astype(float)
    count = round(min(masses.sum(), density.size))
    if count == 0:
        return np.empty((0, 2))
    masses *= count / masses.sum()
    points = np.array(even_split(cells, masses, count))
    potentials = np.zeros(count, np.float32)  # Kept, so that each round's plan is nearer balance.
    for done in range(rounds):
        distances, near = nearest(cells, points, _NEAR)
        near, costs = near.T.copy(), (distances.T**2).astype(np.float32, order="C")
        # The first rounds are soft enough to carry mass across the gaps of a sparse crowd.
        softest = max(_SOFTEST * epsilon, np.average(costs.mean(0), weights=masses) * 0.5**done)
        for softness in np.geomspace(softest, epsilon, _STEPS).tolist():  # Sinkhorn's iteration.
            plan = _plan((potentials[near] - costs) / softness, masses)
            received = _by_point(plan, near, count) + 1e-30
            potentials -= softness * np.log(received)
        pulls = [_by_point(plan * (cells[:, i] - points[near, i]), near, count) for i in (0, 1)]
        moves = np.column_stack(pulls) / received[:, None]
        points += moves
        if np.abs(moves).max() < _SETTLED and np.abs(received - 1).max() < _SETTLED:
            break
    return points


def even_split(cells: np.ndarray, masses: np.ndarray, count: int) -> list[np.ndarray]:
    """The centroids of `count` boxes of mass 1, made by cutting across the longer side."""
    if count == 1:
        return [masses @ cells / masses.sum()]
    order = cells[:, np.ptp(cells, axis=0).argmax()].argsort(kind="stable")
    cells, masses, half = cells[order], masses[order], count // 2
    first = (half - (masses.cumsum() - masses)).clip(0, masses)  # A cell on the cut is shared.
    parts = (first, half), (masses - first, count - half)
    return [xy for part, n in parts for xy in even_split(cells[part > 0], part[part > 0], n)]


def _plan(gains: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """The mass that each cell, a column, sends to each of its near points."""
    shares = np.exp((gains - gains.max(0)).clip(-50))  # Any smaller would be denormal, and slow.
    shares *= masses / shares.sum(0)
    return shares


def _by_point(values: np.ndarray, near: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(near.ravel(), values.ravel(), count)
