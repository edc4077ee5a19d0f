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
