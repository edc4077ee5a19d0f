"""Instance masks drawn from points: a blob a head, and no two blobs touching."""

import numpy as np
from scipy.spatial import KDTree

from mmdpd.heads import Heads

# Discs this far apart have no pixels that touch, even corner to corner (√2 px).
_GAP = 1.5


def draw_mask(heads: Heads, size_wh: tuple[int, int], max_radius: float = 8) -> np.ndarray:
    """The boolean (H, W) map of all blobs."""
    return draw_instances(heads, size_wh, blob_radii(heads, max_radius)) >= 0


def head_extents(heads: Heads) -> np.ndarray:
    """How much room each head takes, in pixels: from its box if it has one, else from spacing.

    Spacing is only a weak guide to size, so it is pooled over nearby heads, and capped by that of
    heads at the same height in the image, which are about as far from the camera.
    """
    extents = np.full(len(heads), np.nan)
    if heads.sizes is not None:
        extents = np.where(heads.sizes.min(1) > 0, np.hypot(*heads.sizes.T), np.nan)
    if not np.isnan(extents).any():
        return extents
    if len(heads) == 1:
        return np.array([24.0])  # With nothing to go by, a size that needs no rescaling.
    distances, nearby = _nearest(heads.points, 9)
    spacing = distances[:, 1:3].mean(1).clip(2)
    _, level_with = _nearest(heads.points[:, 1:], int(np.clip(len(heads) // 10, 15, 100)))
    pooled = np.minimum(np.median(spacing[nearby], 1), 1.3 * np.median(spacing[level_with], 1))
    return np.where(np.isnan(extents), pooled, extents)


def blob_radii(heads: Heads, max_radius: float, share: float = 0.28) -> np.ndarray:
    """A `share` of each head's extent, shrunk to keep clear of its nearest neighbour's blob."""
    if not len(heads):
        return np.empty(0)
    centres = np.rint(heads.points)
    clearance = (KDTree(centres).query(centres, 2)[0][:, 1] - _GAP) / 2
    return np.minimum((share * head_extents(heads)).clip(1, max_radius), clearance.clip(0))


def draw_instances(heads: Heads, size_wh: tuple[int, int], radii: np.ndarray) -> np.ndarray:
    """An (H, W) map of the index of the head whose blob covers each pixel, or -1.

    Of heads on the same or on neighbouring pixels, only the first is drawn.
    """
    instances = np.full(size_wh[::-1], -1, np.int32)
    if not len(heads):
        return instances
    centres = np.rint(heads.points).astype(int)
    drawn = np.zeros(len(heads), bool)
    drawn[np.unique(centres, axis=0, return_index=True)[1]] = True
    distinct = np.flatnonzero(drawn)
    drawn[distinct[KDTree(centres[distinct]).query_pairs(_GAP, output_type="ndarray")[:, 1]]] = False

    reach = int(radii.max())
    offsets = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1).T
    head, offset = np.nonzero((np.hypot(*offsets.T) <= radii[:, None]) & drawn[:, None])
    pixels_xy = centres[head] + offsets[offset]
    inside = ((pixels_xy >= 0) & (pixels_xy < size_wh)).all(1)
    instances[pixels_xy[inside, 1], pixels_xy[inside, 0]] = head[inside]
    return instances


def _nearest(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Distances to, and indices of, each point's nearest points, itself first."""
    return KDTree(points).query(points, min(count, len(points)))
