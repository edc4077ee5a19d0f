"""The same heads, as each level of the pyramid saw them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mmdpd.heads import Heads
from mmdpd.pipeline.pairing import pair_up


@dataclass(frozen=True)
class Sightings:
    """A row a head and a column a level. Where a level missed a head, all are 0.

    Attributes:
        points: (N, levels, 2).
        log_extents, scores: (N, levels).
    """

    points: np.ndarray
    log_extents: np.ndarray
    scores: np.ndarray

    @classmethod
    def gather(cls, levels: Sequence[Heads], reach: float) -> Self:
        """Candidates are of one head if they lie within `reach` extents of each other."""
        shape = sum(map(len, levels)), len(levels)
        every, known = cls(np.zeros((*shape, 2)), np.zeros(shape), np.zeros(shape)), 0
        for level, heads in enumerate(levels):
            if not len(heads):
                continue
            rows = pair_up(heads.points, every[:known].centres(), reach * heads.extents)
            new = np.flatnonzero(rows < 0)
            rows[new] = known + np.arange(len(new))
            known += len(new)
            every.points[rows, level] = heads.points
            every.log_extents[rows, level] = np.log(heads.extents)
            every.scores[rows, level] = heads.scores
        return every[:known]

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.points[rows], self.log_extents[rows], self.scores[rows])

    def centres(self, trust: np.ndarray | float = 1) -> np.ndarray:
        """(N, 2) means over the levels, weighted by score and by trust."""
        weights = (self.scores * trust)[..., None]
        return (self.points * weights).sum(1) / weights.sum(1)

    def extents(self) -> np.ndarray:
        """(N,) geometric means over the levels, weighted by score."""
        return np.exp((self.log_extents * self.scores).sum(1) / self.scores.sum(1))
