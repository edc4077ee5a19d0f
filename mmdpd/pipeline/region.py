"""A polygon of interest."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mmdpd.errors import InputError


def as_polygon(corners_xy: ArrayLike) -> np.ndarray:
    try:
        corners = np.asarray(corners_xy, np.float32)
    except (TypeError, ValueError):
        corners = np.empty(0, np.float32)
    is_polygon = corners.shape[1:] == (2,) and len(corners) >= 3 and np.isfinite(corners).all()
    # At most a pixel's area means corners on one line, or in fractions of the image.
    if not is_polygon or cv2.contourArea(cv2.convexHull(corners)) <= 1:
        raise InputError("A region is three or more x, y corners, in pixels, around some area.")
    return corners


def inside(points_xy: np.ndarray, corners_xy: ArrayLike) -> np.ndarray:
    """Whether each point is in the polygon, or on its edge."""
    polygon = as_polygon(corners_xy)
    return np.array(
        [cv2.pointPolygonTest(polygon, p, False) >= 0 for p in points_xy.tolist()], bool
    )
