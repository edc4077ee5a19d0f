from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import dot_finder, dot_maps, dots
from scipy.spatial import KDTree

from mmdpd import Heads, InputError
from mmdpd.pipeline.decoders import Components, Peaks, Split
from mmdpd.pipeline.exposure import brightened
from mmdpd.pipeline.fixed_camera import FixedCamera
from mmdpd.pipeline.maps import TileMaps
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.pipeline.pyramid import Level, Pyramid
from mmdpd.pipeline.region import inside
from mmdpd.pipeline.tiles import TileGrid

components, peaks, split = Components(), Peaks(), Split()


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

    def unsteady(tiles):  # Tiles disagree a little, as a network's do.
        shifts = (np.c_[np.eye(2), rng.integers(-1, 2, 2)] for _ in tiles)
        return dot_finder(cv2.warpAffine(t, next(shifts), t.shape[1::-1]) for t in tiles)

    heads = Pipeline(scale, decoder, min_score=0.3, tile=128).locate(image, unsteady)

    assert_same_heads(heads, points, within=2.3 / scale + 0.2)


@pytest.mark.parametrize("scale", [0.5, 1, 1.5, 2])
def test_points_and_maps_are_in_the_images_pixels(scale):
    image, pipeline = dots([(200, 101)], (333, 217), 8), Pipeline(scale, tile=128)
    assert_same_heads(pipeline.locate(image, dot_finder), [(200, 101)], within=0.4)
    confidence = pipeline.maps(image, dot_finder).confidence
    assert confidence.shape == (217, 333)
    assert np.argwhere(confidence > 0.5).mean(0) == pytest.approx((101, 200), abs=0.4)


def sized_maps(image):
    """Sees discs of radius 3 to 28 and knows their extent, and is blind to any others."""
    bright = (image[..., 2] > 180).astype(np.uint8)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(bright)
    radii = np.sqrt(stats[:, cv2.CC_STAT_AREA] / np.pi)
    seen = dots(centres[1:][(radii[1:] >= 3) & (radii[1:] <= 28)], image.shape[1::-1])
    return dot_maps(seen)._replace(extent=np.float32(4 * radii[labels]))


def sized_finder(tiles):
    return list(map(sized_maps, tiles))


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


def scales_searched(pyramid, extent):
    """In a small image whose one head every scale sees with this extent."""
    searched = []

    def search(scale, around):
        searched.extend([scale] if around is None or len(around) else [])
        return Level(scale, Heads.with_extents(np.full((1, 2), 50), np.r_[extent], np.r_[0.9]), [])

    assert len(pyramid.locate(dots([], (640, 480)), search)) == 1
    return sorted(searched)


@pytest.mark.parametrize(("extent", "finest"), [(40, 1), (34, 1), (32, 2), (16, 2), (15, 32 / 11)])
def test_no_head_is_enlarged_far_past_the_best_extent(extent, finest):
    assert scales_searched(Pyramid(), extent)[-1] == finest


@pytest.mark.parametrize(("extent", "finest"), [(90, 0.5), (31, 0.5), (30, 1), (15, 2), (5, 2)])
def test_the_fast_pipeline_looks_in_full_size_only_at_small_heads(extent, finest):
    assert scales_searched(AUTO.faster().pyramid, extent)[-1] == finest


def test_the_fast_pipeline_finds_heads_in_an_image_too_small_to_halve():
    assert_same_heads(
        AUTO.faster().locate(dots([(50, 40)], (99, 80), 9), sized_finder), [(50, 40)], 1
    )


@pytest.mark.parametrize("scale", [0.25, 0.5, 1, 2, 32 / 11])
def test_the_pyramids_windows_start_on_the_networks_stride(scale):
    grid = TileGrid(dots([], (1500, 700)), scale, 256, 48, 32)
    starts = np.array([tile.window[0] for tile in grid.tiles(dot_finder, grid.cores())])
    assert starts.any() and (starts * scale / 32) == pytest.approx(np.rint(starts * scale / 32))
    assert grid.margin * scale == pytest.approx(64)


@pytest.mark.parametrize("seed", range(20))
def test_cut_down_cores_hold_every_head_once_with_a_margin(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(40, 1500, 2)
    heads = Heads(rng.uniform(0, size - 1, (rng.integers(1, 12), 2)))
    grid = TileGrid(dots([], size), scale := rng.choice([1, 2, 32 / 11]), 512, 96, 32)
    cores = grid.cores_around(heads, 32)
    assert (np.sum([heads.within(*core) for core in cores], 0) == 1).all()
    for core in cores:
        points = heads.points[heads.within(*core)]
        whole = next(box for box in grid.cores() if Heads(points).within(*box).all())
        least = np.array([points.min(0) - 32 / scale, points.max(0) + 32 / scale]).clip(*whole)
        assert (core[0] <= least[0]).all() and (least[1] <= core[1]).all()
        assert np.abs(core - least).max() < 64 / scale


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


def test_tiles_of_one_size_go_through_the_network_together():
    batches = []
    Pipeline(tile=128, margin=0).locate(
        dots([], (512, 256)), lambda tiles: batches.append(tiles.shape) or dot_finder(tiles)
    )
    assert batches == [(8, 128, 128, 3)]


def test_settings_state_the_decoders_own_and_rebuild_the_pipeline():
    pipeline = Pipeline(decoder=dict(type="components", min_area=30))
    assert Pipeline(**pipeline.settings()) == pipeline != Pipeline()
    image = dots([(20, 20), (60, 20)], (96, 64), [2, 6])
    assert [len(p.locate(image, dot_finder)) for p in (Pipeline(), pipeline)] == [2, 1]


def test_a_heads_score_does_not_depend_on_how_many_others_there_are():
    def first_score(count):
        heads = AUTO.locate(dots(30 + 60 * np.c_[:count, :count], (800, 600), 8), sized_finder)
        return heads.scores[heads.points[:, 0].argmin()]

    assert [first_score(count) for count in range(2, 9)] == pytest.approx([first_score(1)] * 7)


def test_sizes_are_handed_out_only_by_a_model_that_learned_true_ones():
    image = dots([(99, 99)], (800, 600), 10)
    assert AUTO.locate(image, sized_finder).sizes is None
    [size] = replace(AUTO, head_aspect=0.75).locate(image, sized_finder).sizes
    assert size == pytest.approx((24, 32), rel=0.05)


def test_calibration_comes_before_the_least_score_and_shows_in_the_maps():
    def unsure(tiles):
        return [maps._replace(confidence=maps.confidence / 5) for maps in dot_finder(tiles)]

    image, plain = dots([(50, 50)], (96, 96), 8), Pipeline(1, "peaks", 0.4)
    calibrated = replace(plain, calibration=dict(slope=1, shift=np.log(4)))
    assert len(plain.locate(image, unsure)) == 0
    assert calibrated.locate(image, unsure).scores == pytest.approx([0.5])
    assert calibrated.maps(image, unsure).threshold == pytest.approx(1 / 7)
    assert len(calibrated.locate(dots([], (96, 96)), unsure)) == 0


@pytest.mark.parametrize(
    ("pipeline", "side", "scale"),
    [
        (AUTO, 600, 32 / 11),
        (AUTO, 700, 2),
        (AUTO.faster(), 700, 1),
        (Pipeline(1.5, "peaks", 0.4), 99, 1.5),
    ],
)
def test_calibration_is_told_the_finest_scale_of_the_search(pipeline, side, scale):
    def scored_by_scale(heads, scale):
        return replace(heads, scores=np.full(len(heads), scale))

    image = dots([(50, 50)], (side, side), 10)
    scores = replace(pipeline, calibration=scored_by_scale).locate(image, sized_finder).scores
    assert scores == pytest.approx([scale])


def test_the_mirror_image_cancels_a_sideways_error():
    def skewed(tiles):
        return dot_finder(np.roll(tiles, 2, axis=2))

    image = dots([(40, 30)], (90, 64), 6)
    assert_same_heads(Pipeline().locate(image, skewed), [(42, 30)], within=0.1)
    assert_same_heads(Pipeline(mirror=True).locate(image, skewed), [(40, 30)], within=0.1)


def test_only_dark_images_are_brightened_and_a_lamp_does_not_prevent_it():
    day = np.full((100, 100, 3), 200, np.uint8)
    night = day // 10
    night[:10, :10] = 255
    assert brightened(day, 160) is day
    assert np.unique(brightened(night, 160)).tolist() == [160, 255]
    assert not brightened(0 * day, 160).any()


def test_a_fixed_camera_skips_the_scales_that_its_heads_do_not_need_until_they_do():
    areas = []
    locate = FixedCamera(AUTO, lambda tiles: areas.append(tiles[0].size) or sized_finder(tiles))
    near, both = (dots([(99, 99), (300, 200)], (640, 448), radii) for radii in ([22, 22], [22, 3]))
    assert len(locate(near)) == 2
    areas.clear()
    assert len(locate(near)) == 2
    assert max(areas) == near.size / 4
    assert [len(locate(both)) for _ in range(52)][-3:] == [2, 2, 2]


def test_a_fixed_camera_enlarges_heads_that_a_photo_would_not():
    camera = FixedCamera(AUTO, sized_finder).survey
    assert [scales_searched(each.pyramid, 40)[-1] for each in (AUTO, camera)] == [1, 2]


def test_a_region_can_be_concave_and_includes_its_edge():
    corners = [(0, 0), (10, 0), (10, 10), (5, 2), (0, 10)]
    points = np.array([(1, 5), (5, 5), (10, 4), (11, 4)], float)
    assert inside(points, corners).tolist() == [True, False, True, False]
