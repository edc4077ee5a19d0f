from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import dots, texture

from mmdpd import Heads
from mmdpd.datasets import transforms as T

GRID = 30 + 40 * np.indices((9, 6)).reshape(2, -1).T


def loaded(image, points, scale=1):
    return T.LoadTrainImage()(dict(img=image, img_path=Path(), heads=Heads(points), scale=scale))


@pytest.mark.parametrize("seed", range(30))
def test_heads_follow_the_pixels_through_a_crop(seed):
    np.random.seed(seed)
    crop = (
        T.RandomScaledCrop(128, scales=(0.5, 3), turn=0.3, stretch=1.2)
        if seed % 2
        else T.HeadSizedCrop(128, extents=(20, 80), turn=0.3, stretch=1.2)
    )
    sample = crop(loaded(dots(GRID, (400, 280), 5), GRID))

    bright = (sample["img"][..., 0] > 140).astype(np.uint8)
    seen = cv2.connectedComponentsWithStats(bright)[3][1:]
    whole = seen[((seen > 18) & (seen < 110)).all(1)]
    errors = np.linalg.norm(whole[:, None] - sample["heads"].points, axis=2).min(1)
    assert (errors < 0.8).all()
    assert len(seen) >= (np.abs(sample["heads"].points - 63.5) < 60).all(1).sum() > 0


def test_an_image_smaller_than_the_crop_is_padded_and_the_padding_has_no_weight():
    sample = loaded(texture((20, 10)), [(5, 5)], scale=2)
    packed = T.PackTrainInputs()(T.RandomScaledCrop(64, scales=(1, 1))(sample))["data_samples"]
    targets = packed.gt_maps.to_dict()
    assert (packed.gt_sem_seg.data == targets["mask"] + 255 * (1 - targets["weight"])).all()
    assert targets["weight"].sum() == 40 * 20
    assert targets["mask"].sum() > 0
    assert (targets["mask"] <= targets["weight"]).all()


@pytest.mark.parametrize("seed", range(30))
def test_clutter_takes_away_the_heads_that_it_covers_and_no_others(seed):
    np.random.seed(seed)
    points = GRID[(GRID < 256).all(1)]
    image = np.full((256, 256, 3), (1, 254, 1), np.uint8)
    sample = dict(img=image, valid=np.ones((256, 256), np.uint8), heads=Heads(points))

    pasted = T.PasteClutter(probability=1)(sample)

    untouched = (pasted["img"][points[:, 1], points[:, 0]] == (1, 254, 1)).all(1)
    assert pasted["heads"].points.tolist() == points[untouched].tolist()
    assert not untouched.all() and (image == (1, 254, 1)).all()


@pytest.mark.parametrize("seed", range(30))
def test_photometric_changes_move_nothing(seed):
    np.random.seed(seed)
    sample = T.CameraDamage()(T.ColourJitter()(dict(img=dots([(40, 20)], (64, 64), 9))))
    grey = sample["img"].mean(2)
    centre = np.argwhere(grey > (grey.min() + grey.max()) / 2).mean(0)
    assert sample["img"].dtype == np.uint8
    assert centre == pytest.approx((20, 40), abs=0.7)


def crop_of_dots(points, extents):
    heads = Heads.with_extents(np.array(points, float), np.array(extents, float))
    return dict(img=dots(points, (192, 192), 4), valid=np.ones((192, 192), np.uint8), heads=heads)


@pytest.mark.parametrize("seed", range(10))
def test_a_tight_frame_keeps_the_largest_head_and_just_the_others_that_it_shows(seed):
    np.random.seed(seed)
    points = GRID[(GRID < 192).all(1)]
    extents = np.where((points == 70).all(1), 40, 10)
    framed = T.TightFrame(probability=1)(crop_of_dots(points, extents))
    shown = framed["img"][points[:, 1], points[:, 0], 0] == 255
    assert framed["heads"].points.tolist() == points[shown].tolist()
    assert [70, 70] in points[shown].tolist() and not shown.all()
    assert (framed["valid"][points[:, 1], points[:, 0]] == shown).all()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("transform", [T.Caption, T.PoorLight])
def test_captions_and_poor_light_change_a_copy(transform, seed):
    np.random.seed(seed)
    sample = crop_of_dots([(90, 90)], [20]) | dict(img=(image := texture((192, 192))).copy())
    changed = transform(probability=1)(sample)["img"]
    assert (changed.shape, changed.dtype) == (image.shape, np.uint8)
    assert (changed != image).any() and (sample["img"] == image).all()


def test_true_sizes_are_taught_without_guessed_ones():
    def extents_taught(heads):
        entry = dict(img=texture((64, 64)), img_path=Path(), heads=heads, scale=1)
        maps = T.PackTrainInputs(guessed_extents=False).draw(T.LoadTrainImage()(entry))
        return np.exp(np.unique(maps["log_extent"])[1:])

    assert extents_taught(Heads.from_sizes([(30, 30)], [(12, 16)])) == pytest.approx([20])
    assert not len(extents_taught(Heads([(30, 30)])))


def test_a_dark_image_is_trained_on_as_bright_as_it_will_be_seen():
    entry = dict(img=np.full((9, 9, 3), 20, np.uint8), img_path=Path(), heads=Heads([]), scale=1)
    assert [T.LoadTrainImage(brighten_to=n)(entry)["img"].max() for n in (0, 160)] == [20, 160]
