import cv2
import numpy as np
import pytest
from scenes import dot_finder, dots
from scipy.spatial import KDTree

from mmdpd import Heads, InputError
from mmdpd.pipeline.crowd import rescore_in_crowd
from mmdpd.pipeline.decoders import components, peaks, split
from mmdpd.pipeline.maps import TileMaps
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.pipeline.region import inside
from mmdpd.pipeline.tiles import TileGrid


def maps_of(confidence):
    return TileMaps(np.float32(confidence), np.full(np.shape(confidence), 0.5, np.float32))


def assert_same_heads(heads, expected_xy, within):
    assert len(heads) == len(expected_xy)
    assert KDTree(heads.points).query(expected_xy)[0].max() <= within


def test_components_are_4_connected_and_of_3_pixels_or_more():
    heads = components(maps_of([[0.5, 0.7, 0.9, 0, 0], [0, 0, 0, 1, 1], [0.4, 0.4, 0.4, 0, 0]]))
    assert heads.points.tolist() == [[1, 0]]
    assert heads.scores == pytest.approx([0.7])


@pytest.mark.parametrize("seed", range(5))
def test_components_have_opencvs_centroids(seed):
    confidence = np.random.default_rng(seed).random((40, 60))
    binary = np.uint8(confidence >= 0.5)
    _, _, stats, centroids = cv2.connectedComponentsWithStats(binary, connectivity=4)
    expected = centroids[1:][stats[1:, cv2.CC_STAT_AREA] >= 3]
    assert components(maps_of(confidence)).points == pytest.approx(expected)


def test_peaks_part_what_components_merge_and_a_plateau_is_one_peak():
    y, x = np.indices((40, 80))
    confidence = np.maximum(*(np.exp(-((x - cx) ** 2 + (y - 20) ** 2) / 32) for cx in (12, 21)))
    confidence[10:31, 50:71] = 1
    assert len(components(maps_of(confidence))) == 2
    assert len(split(maps_of(confidence))) == 3
    assert len(split(maps_of(0.4 * confidence))) == 0
    assert_same_heads(peaks(maps_of(confidence)), [(12, 20), (21, 20), (60, 20)], within=0)


@pytest.mark.parametrize("decoder", ["components", "peaks"])
@pytest.mark.parametrize("scale", [0.5, 1, 1.5, 2])
@pytest.mark.parametrize("seed", range(4))
def test_tiles_lose_and_double_no_head(decoder, scale, seed):
    rng = np.random.default_rng(seed)
    lattice = 12 + 21 * np.indices((30, 20)).reshape(2, -1).T
    points = lattice + rng.integers(-3, 4, lattice.shape)
    image = dots(points, (640 + seed, 431 + 7 * seed), 4)

    def unsteady(tile):  # Tiles disagree a little, as a network's do.
        shift = np.c_[np.eye(2), rng.integers(-1, 2, 2)]
        return dot_finder(cv2.warpAffine(tile, shift, tile.shape[1::-1]))

    heads = Pipeline(scale, decoder, min_score=0.3, tile=128).locate(image, unsteady)

    assert_same_heads(heads, points, within=2.3 / scale + 0.2)


@pytest.mark.parametrize("scale", [0.5, 1, 1.5, 2])
def test_points_and_maps_are_in_the_images_pixels(scale):
    image, pipeline = dots([(200, 101)], (333, 217), 8), Pipeline(scale, tile=128)
    assert_same_heads(pipeline.locate(image, dot_finder), [(200, 101)], within=0.4)
    confidence = pipeline.maps(image, dot_finder).confidence
    assert confidence.shape == (217, 333)
    assert np.argwhere(confidence > 0.5).mean(0) == pytest.approx((101, 200), abs=0.4)


def sized_finder(image):
    """Sees discs of radius 3 to 28 and knows their extent, and is blind to any others."""
    bright = (image[..., 2] > 180).astype(np.uint8)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(bright)
    radii = np.sqrt(stats[:, cv2.CC_STAT_AREA] / np.pi)
    seen = dots(centres[1:][(radii[1:] >= 3) & (radii[1:] <= 28)], image.shape[1::-1])
    return dot_finder(seen)._replace(extent=np.float32(4 * radii[labels]))


AUTO = Pipeline("auto", "peaks", min_score=0.25)


def test_the_automatic_scale_finds_heads_of_every_size_once():
    radii = [3, 5, 10, 20, 40, 80]
    points = [(100 + 200 * n, 200) for n in range(len(radii))]
    assert_same_heads(AUTO.locate(dots(points, (1500, 400), radii), sized_finder), points, within=8)


def test_the_automatic_scale_enlarges_only_where_small_heads_are():
    def pixels_looked_at(image):
        areas = []
        AUTO.locate(image, lambda tile: areas.append(tile[..., 0].size) or sized_finder(tile))
        return sum(areas) / image[..., 0].size

    large, small = (pixels_looked_at(dots([(99, 99)], (2048, 1024), r)) for r in (20, 4))
    assert large < small < large + 0.2


@pytest.mark.parametrize("seed", range(20))
def test_cut_down_cores_hold_every_head_once_with_a_margin(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(40, 1500, 2)
    heads = Heads(rng.uniform(0, size - 1, (rng.integers(1, 12), 2)))
    grid = TileGrid(dots([], size), rng.choice([2**0.5, 2, 2**1.5]), 512)
    cores = grid.cores_around(heads)
    assert (np.sum([heads.within(*core) for core in cores], 0) == 1).all()
    for core in cores:
        points = heads.points[heads.within(*core)]
        whole = next(box for box in grid.cores() if Heads(points).within(*box).all())
        least = np.array([points.min(0) - 32, points.max(0) + 32]).clip(*whole)
        assert (core[0] <= least[0]).all() and (least[1] <= core[1]).all()
        assert np.abs(core - least).max() < 64


def test_a_head_too_small_to_see_is_found_beside_a_hint():
    points = [(700, 400), (724, 400)]
    assert_same_heads(AUTO.locate(dots(points, (1500, 900), [4, 2]), sized_finder), points, 1)


def test_the_fast_pipeline_does_not_enlarge_a_large_image_for_its_maps():
    image = dots([(99, 99)], (1024, 768), 4)
    assert [p.best_scale(image, sized_finder) for p in (AUTO, AUTO.faster())] == [2, 1]


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (3000, 2), (33, 31)])
@pytest.mark.parametrize("pipeline", [AUTO, Pipeline(0.5), Pipeline(1.5)])
def test_any_size_of_image_works(pipeline, size):
    assert len(pipeline.locate(dots([], size), sized_finder)) == 0
    assert pipeline.maps(dots([], size), sized_finder).threshold.shape == size[::-1]


@pytest.mark.parametrize(
    "settings", [dict(scale="auto"), dict(scale=0), dict(decoder="blobs"), dict(decoder="peaks")]
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(InputError, match="test_cfg"):
        Pipeline(**settings)


def candidates(extents, scores):
    row = np.c_[20 * np.arange(len(extents)), np.zeros(len(extents))]
    return Heads.with_extents(row, np.array(extents, float), np.array(scores))


def test_in_a_crowd_small_heads_gain_and_odd_sized_ones_lose():
    small = rescore_in_crowd(candidates([6] * 7, [0.6] * 6 + [0.2]), small_extent=12)
    odd = rescore_in_crowd(candidates([20] * 6 + [24, 200], [0.9] * 6 + [0.4] * 2), small_extent=12)
    assert small.scores == pytest.approx([1] * 6 + [0.4])
    assert odd.scores == pytest.approx([0.9] * 6 + [0.4, 0.2])


def test_faint_candidates_with_no_sure_heads_among_them_lose():
    faint = rescore_in_crowd(candidates([6] * 50, [0.2] * 50), small_extent=12)
    assert faint.scores == pytest.approx([0.14] * 50)


def test_a_region_can_be_concave_and_includes_its_edge():
    corners = [(0, 0), (10, 0), (10, 10), (5, 2), (0, 10)]
    points = np.array([(1, 5), (5, 5), (10, 4), (11, 4)], float)
    assert inside(points, corners).tolist() == [True, False, True, False]
