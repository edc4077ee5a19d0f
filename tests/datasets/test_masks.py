import cv2
import numpy as np
import pytest

from mmdpd import Heads
from mmdpd.datasets.masks import blob_pixels, draw_mask, head_extents


def count_blobs(mask):
    """Blobs that meet even at a corner count as one."""
    return cv2.connectedComponents(mask.astype(np.uint8), connectivity=8)[0] - 1


@pytest.mark.parametrize("seed", range(60))
def test_blobs_never_touch(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(-5, 69, (rng.integers(1, 400), 2))
    points = np.vstack([points, points[:5], points[:5] + rng.uniform(-2, 2, 2)])
    heads = (
        Heads.from_sizes(points, rng.uniform(0, 90, points.shape)) if seed % 2 else Heads(points)
    )

    pixels, owners = blob_pixels(heads, (64, 48), max_radius=25)

    cover = np.bincount(pixels, minlength=48 * 64).reshape(48, 64)
    assert cover.max() <= 1 and count_blobs(cover) == len(set(owners))


@pytest.mark.parametrize("offset", [(2, 0), (0, 2), (2, 2)])
def test_heads_two_pixels_apart_get_a_blob_each(offset):
    heads = Heads.from_sizes([(10, 10), np.add((10, 10), offset)], [(30, 30)] * 2)
    assert count_blobs(draw_mask(heads, (24, 24))) == 2


def test_a_duplicate_changes_nothing():
    once = Heads.from_sizes([(10, 12)], [(12, 16)])
    mask = draw_mask(once, (24, 24))
    assert mask.sum() == 97  # The pixels within 0.28 × 20.
    assert np.array_equal(draw_mask(Heads.concatenate([once, once]), (24, 24)), mask)


def test_no_heads_draw_nothing():
    assert not draw_mask(Heads.empty(), (8, 8)).any()


def test_a_lone_head_takes_the_extent_of_the_crowd_beside_it():
    crowd = 10 * np.indices((8, 8)).reshape(2, -1).T
    assert head_extents(Heads(np.vstack([crowd, (500, 35)]))) == pytest.approx(10)
