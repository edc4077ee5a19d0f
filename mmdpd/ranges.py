"""Loops over ranges of different lengths, as arrays."""

import numpy as np


def unroll(lengths: np.ndarray, starts: np.ndarray | int = 0) -> tuple[np.ndarray, np.ndarray]:
    """`(i, j) for i, length in enumerate(lengths) for j in starts[i] + range(length)`."""
    owners = np.arange(len(lengths)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts + lengths - lengths.cumsum())[owners]
