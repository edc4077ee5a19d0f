"""OT-M's and STEERER's decoders, on maps whose heads are known."""

import tracemalloc

import cv2
import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from mmdpd import InputError
from mmdpd.pipeline.density import OTM, STEERER
from mmdpd.pipeline.maps import TileMaps
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.pipeline.transport import even_split, points_of


def density_maps(dots, stride=4):
    blurred = cv2.GaussianBlur(dots.astype(np.float32), (21, 21), 4)
    density = blurred.reshape(len(dots) // stride, stride, -1, stride).sum((1, 3))
    return TileMaps((100 * blurred).clip(0, 1), np.full_like(blurred, 0.3), density=density)


def dots_at(points, height, width):
    dots = np.zeros((height, width))
    np.add.at(dots, (points[:, 1], points[:, 0]), 1)
    return dots


def scattered(seed, columns, rows, share, spacing=20):
    """Points of a jittered grid, so that none is nearer than 12 pixels to another."""
    random = np.random.default_rng(seed)
    grid = spacing * (1 + np.argwhere(random.random((columns, rows)) < share))
    return grid + random.integers(-4, 5, grid.shape)


def errors(found, points):
    assert len(found) == len(points)
    distances = cdist(found, points)
    return distances[linear_sum_assignment(distances)]


@pytest.mark.parametrize(("seed", "share", "stride"), [(0, 0.05, 4), (1, 0.3, 1), (2, 0.9, 2)])
def test_otm_recovers_known_points_from_their_density(seed, share, stride):
    points = scattered(seed, 14, 10, share)
    maps = density_maps(dots_at(points, 224, 320), stride)
    heads = OTM()(maps)
    assert errors(heads.points, points).max() < 1
    assert heads.scores.min() > 0.9
    np.testing.assert_array_equal(OTM()(maps).points, heads.points)


def test_otm_parts_two_heads_that_make_one_peak():
    points = np.array([[28, 30], [35, 30]])
    maps = density_maps(dots_at(points, 64, 64))
    assert maps.confidence[30, 31] >= maps.confidence[30, 28]
    assert errors(OTM()(maps).points, points).max() < 1


@pytest.mark.parametrize(("mass", "count"), [(0, 0), (0.49, 0), (0.51, 1), (2.6, 3), (1e9, 16)])
def test_otm_counts_the_mass_up_to_a_head_a_cell(mass, count):
    points = points_of(np.full((4, 4), mass / 16))
    assert len(points) == count
    assert ((points >= 0) & (points <= 3)).all()


def test_the_start_shares_a_cell_on_the_cut():
    cells = np.array([[0.0, 0], [4, 0], [8, 0]])
    start = even_split(cells, np.array([0.75, 0.5, 0.75]), 2)
    np.testing.assert_allclose(start, [[1, 0], [7, 0]])


@pytest.mark.slow
def test_otm_places_5000_heads_in_little_memory():
    points = scattered(0, 100, 50, share=1, spacing=16)
    maps = density_maps(dots_at(points, 832, 1632))
    tracemalloc.start()
    heads = OTM()(maps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(heads) == 5000
    assert (KDTree(heads.points).query(points)[0] < 4).mean() > 0.95
    assert peak < 64e6  # A cost for every pair of a cell and a head would take 1.7 GB.


def test_otm_finds_each_head_once_across_tiles():
    points = scattered(3, 20, 12, 0.3)
    image = np.repeat(dots_at(points, 256, 416).astype(np.uint8)[..., None], 3, 2)

    def forward(tiles):
        return [density_maps(tile[..., 0] == 1) for tile in tiles]

    heads = Pipeline(decoder="otm", tile=128, margin=32, mirror=True).locate(image, forward)
    assert errors(heads.points, points).max() < 2


def steerer(*peaks):
    """The heads, as rows of x, y and score, from peaks given as level, column, row and height."""
    levels = np.zeros((4, 192, 320), np.float32)
    for level, x, y, height in peaks:
        side = 2**level
        levels[level, y * side : (y + 1) * side, x * side : (x + 1) * side] = height
    heads = STEERER()(TileMaps(levels[0], levels[0], levels=levels))
    return sorted(np.column_stack([heads.points, heads.scores.round(2)]).tolist())


def test_steerers_threshold_follows_the_highest_peak_of_a_block():
    alone = (0, 5, 5, 0.21), (0, 15, 5, 0.19)  # 0.2 at the least.
    beside_a_high_one = (0, 37, 5, 1.3), (0, 45, 5, 0.27), (0, 55, 5, 0.25)  # 0.2 × 1.3.
    beside_a_very_high_one = (0, 69, 5, 5), (0, 80, 5, 0.31), (0, 90, 5, 0.29)  # 0.3 at the most.
    found = steerer(*alone, *beside_a_high_one, *beside_a_very_high_one)
    assert found == [[5, 5, 0.21], [37, 5, 1], [45, 5, 0.27], [69, 5, 1], [80, 5, 0.31]]


def test_steerer_takes_coarse_peaks_only_far_from_finer_ones():
    found = steerer(
        (0, 10, 10, 0.9),
        (1, 100, 80, 1),  # Level 1 gives none.
        (2, 2, 10, 1),  # 31.5 px from the first.
        (2, 11, 2, 0.8),  # 35.5 px.
        (3, 13, 1, 1),  # 62 px from the one of level 2.
        (3, 1, 10, 0.7),  # 73.5 px from the first.
    )
    assert found == [[10, 10, 0.9], [11.5, 83.5, 0.7], [45.5, 9.5, 0.8]]


def test_steerer_takes_a_flat_top_for_one_head_and_a_slope_for_none():
    assert steerer((0, 5, 5, 0.5), (0, 6, 5, 0.5), (0, 7, 5, 0.4)) == [[5.5, 5, 0.5]]
    assert steerer() == []


@pytest.mark.parametrize("decoder", [OTM(), STEERER()])
def test_a_density_decoder_refuses_a_confidence_map(decoder):
    with pytest.raises(InputError, match="decoder needs a"):
        decoder(TileMaps(*np.ones((2, 32, 32), np.float32)))


@pytest.mark.parametrize(
    "decoder",
    [dict(type="otm", cell=3), dict(type="otm", epsilon=0), dict(type="steerer", share=0.5)],
)
def test_settings_out_of_range_are_refused(decoder):
    with pytest.raises(InputError, match="In test_cfg"):
        Pipeline(decoder=decoder)
