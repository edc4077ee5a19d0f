"""The nearest points to each point."""

import cv2
import numpy as np

_EXACT_TREE = dict(algorithm=4)  # FLANN's single k-d tree. SciPy's takes half a second to import.


def nearest(
    queries_xy: np.ndarray, points_xy: np.ndarray, count: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """(N, count) distances to, and indices of, each query's nearest points, the nearest first.

    There are fewer columns if there are fewer points.
    """
    count = min(count, len(points_xy))
    indices = np.empty((len(queries_xy), count), int)
    if indices.size:
        queries, points = (np.asarray_chkfinite(xy, "f", "C") for xy in (queries_xy, points_xy))
        tree = cv2.flann.Index(points, _EXACT_TREE)  # type: ignore[arg-type]
        indices[:] = tree.knnSearch(queries, count)[0]
    along_x, along_y = (points_xy[indices, i] - queries_xy[:, [i]] for i in (0, 1))
    return np.sqrt(along_x**2 + along_y**2), indices
