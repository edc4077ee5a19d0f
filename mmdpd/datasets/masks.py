"""Instance masks drawn from points: a blob a head, and no two blobs touching."""

import numpy as np
from scipy.spatial import KDTree

from mmdpd.heads import Heads

# Discs this far apart have no pixels that touch, even corner to corner (√2 px).
_GAP = 1.5
RADIUS_PER_EXTENT = 0.28
MAX_RADIUS = 8


def draw_mask(heads: Heads, size_wh: tuple[int, int], pixel: float = 1) -> np.ndarray:
    """The boolean (H, W) map of all blobs. One of the network's pixels spans `pixel` of these."""
    mask = np.zeros(size_wh[::-1], bool)
    mask.flat[blob_pixels(heads, size_wh, MAX_RADIUS * pixel)[0]] = True
    return mask


def draw_dots(heads: Heads, size_wh: tuple[int, int]) -> np.ndarray:
    """The (H, W) map of how many heads are centred on each pixel, for a density's target."""
    centres = Heads(np.rint(heads.points))
    x, y = centres.points[centres.within(0, size_wh)].astype(int).T
    dots = np.zeros(size_wh[::-1], np.float32)
    np.add.at(dots, (y, x), 1)
    return dots


def blob_pixels(
    heads: Heads,
    size_wh: tuple[int, int],
    max_radius: float,
    radius_per_extent: float = RADIUS_PER_EXTENT,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel that a blob covers, as an index into the flattened map, and its head's index.

    A blob is a disc in proportion to its head's extent, shrunk to keep clear of the nearest head's.
    Of heads on the same or on neighbouring pixels, only one is drawn.
    """
    if not len(heads):
        return np.empty(0, int), np.empty(0, int)
    centres = np.rint(heads.points)
    drawn = np.unique(centres, axis=0, return_index=True)[1]
    tree = KDTree(centres[drawn])
    if len(crowded := tree.query_pairs(_GAP, output_type="ndarray")):
        drawn = np.delete(drawn, crowded[:, 1])
        tree = KDTree(centres[drawn])
    clearance = (tree.query(tree.data, 2)[0][:, 1] - _GAP) / 2
    wanted = (radius_per_extent * head_extents(heads)[drawn]).clip(1, max_radius)
    radii = np.minimum(wanted, clearance)

    reach = int(radii.max())
    offsets_xy = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    blob, offset = np.nonzero(np.hypot(*offsets_xy) <= radii[:, None])
    x, y = tree.data.T.astype(int)[:, blob] + offsets_xy[:, offset]
    width, height = size_wh
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return (y * width + x)[inside], drawn[blob[inside]]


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
