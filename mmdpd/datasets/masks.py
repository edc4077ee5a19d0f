"""Instance masks drawn from points: a blob a head, and no two blobs touching."""

import numpy as np
from scipy.spatial import KDTree

from mmdpd.heads import Heads

# Discs this far apart have no pixels that touch, even corner to corner (√2 px).
_GAP = 1.5
_RADIUS_PER_EXTENT = 0.28
_MAX_RADIUS = 8


def draw_mask(heads: Heads, size_wh: tuple[int, int], pixel: float = 1) -> np.ndarray:
    """The boolean (H, W) map of all blobs. One of the network's pixels spans `pixel` of these."""
    return draw_instances(heads, size_wh, _MAX_RADIUS * pixel) >= 0


def draw_instances(
    heads: Heads, size_wh: tuple[int, int], max_radius: float = _MAX_RADIUS
) -> np.ndarray:
    """An (H, W) map of the index of the head whose blob covers each pixel, or -1.

    A blob is a disc in proportion to its head's extent, shrunk to keep clear of the nearest head's.
    Of heads on the same or on neighbouring pixels, only one is drawn.
    """
    instances = np.full(size_wh[::-1], -1, np.int32)
    if not len(heads):
        return instances
    centres, drawn = np.unique(np.rint(heads.points).astype(int), axis=0, return_index=True)
    crowded = KDTree(centres).query_pairs(_GAP, output_type="ndarray")[:, 1]
    centres, drawn = np.delete(centres, crowded, axis=0), np.delete(drawn, crowded)
    clearance = (KDTree(centres).query(centres, 2)[0][:, 1] - _GAP) / 2
    wanted = (_RADIUS_PER_EXTENT * head_extents(heads)[drawn]).clip(1, max_radius)
    radii = np.minimum(wanted, clearance)

    reach = int(radii.max())
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    blob, offset = np.nonzero(np.hypot(*offsets.T) <= radii[:, None])
    pixels_xy = centres[blob] + offsets[offset]
    inside = ((pixels_xy >= 0) & (pixels_xy < size_wh)).all(1)
    instances[pixels_xy[inside, 1], pixels_xy[inside, 0]] = drawn[blob[inside]]
    return instances


def head_extents(heads: Heads) -> np.ndarray:
    """How much room each head takes, in pixels: its box's diagonal, or else the heads' spacing.

    Spacing is only a weak guide to size, so it is pooled over nearby heads, and capped by that of
    heads at the same height in the image, which are about as far from the camera.
    """
    extents = np.where(heads.extents > 0, heads.extents, np.nan)
    if not np.isnan(extents).any():
        return extents
    if len(heads) == 1:
        return np.array([24.0])  # With nothing to go by, a size that needs no rescaling.
    distances, nearby = _nearest(heads.points, 9)
    spacing = distances[:, 1:3].mean(1).clip(2)
    _, level_with = _nearest(heads.points[:, 1:], int(np.clip(len(heads) // 10, 15, 100)))
    pooled = np.minimum(np.median(spacing[nearby], 1), 1.3 * np.median(spacing[level_with], 1))
    return np.where(np.isnan(extents), pooled, extents)


def _nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and indices of, each point's nearest points, itself first."""
    return KDTree(points).query(points, min(count, len(points)))
