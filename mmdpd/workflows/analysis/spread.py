"""Distributions that are kept as histograms, so that memory doesn't grow with the data."""

from typing import Any

import numpy as np


class Spread:
    """The mean, deviation, quantiles and histogram of values that come a few at a time."""

    def __init__(self, edges: np.ndarray) -> None:
        self.edges = edges
        self.counts = np.zeros(len(edges) - 1, int)
        self.sums = np.zeros(2)  # Of the values, and of their squares.

    def add(self, values: np.ndarray) -> None:
        values = values.astype(float)
        self.counts += np.histogram(values.clip(*self.edges[[0, -1]]), self.edges)[0]
        self.sums += values.sum(), np.square(values).sum()

    def summary(self) -> dict[str, Any] | None:
        if not (count := int(self.counts.sum())):
            return None
        mean, mean_square = self.sums / count
        below = np.r_[0, self.counts.cumsum()] / count
        # A box plot's whiskers, quartiles and median.
        box = np.interp([0.05, 0.25, 0.5, 0.75, 0.95], below, self.edges)
        return dict(
            count=count,
            mean=mean,
            deviation=max(mean_square - mean**2, 0) ** 0.5,
            box=box.tolist(),
            edges=self.edges.tolist(),
            shares=(self.counts / count).tolist(),
        )
