"""A polygon of interest."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mmdpd.errors import InputError


def as_polygon(corners_xy: ArrayLike) -> np.ndarray:
    try:
        corners = np.asarray(corners_xy, np.float32)
    except TypeError, ValueError:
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


def check_on_image(corners_xy: ArrayLike, size_wh: tuple[int, int], name: object) -> None:
    """Refuse a polygon that has no pixel of the image, and so could only ever count 0."""
    corners = as_polygon(corners_xy).clip(-1e9, 1e9).round().astype(int).tolist()
    edges = zip(corners, [*corners[1:], corners[0]], strict=True)
    crosses = any(cv2.clipLine((0, 0, *size_wh), start, end)[0] for start, end in edges)
    if not (crosses or inside(np.zeros((1, 2)), corners_xy)[0]):
        outline = " ".join(f"{x},{y}" for x, y in corners)
        raise InputError(
            f'{name}: the region "{outline}" lies outside its {size_wh[0]}×{size_wh[1]} pixels. '
            "Give the corners in the upright image's pixels."
        )
