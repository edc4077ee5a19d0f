"""MMSegmentation's transforms on our datasets keep the labels on their pixels, or are refused."""

import cv2
import numpy as np
import pytest
import torch
from mmcv.transforms import BaseTransform
from mmseg.registry import DATASETS
from PIL import Image
from scenes import dots

from mmdpd import InputError
from mmdpd.methods import StrongView
from mmdpd.models.segmentors.preprocessor import LocatorPreprocessor
from mmdpd.pipeline.maps import PADDING_RGB

POINTS = np.array([(20, 18), (52, 25), (88, 20), (30, 55), (70, 62)])
LOAD, PACK = dict(type="LoadTrainImage"), dict(type="PackTrainInputs", max_radius=2)
CROP = dict(type="RandomScaledCrop", size=96, scales=(1, 1.3))
STOCK = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations", max_radius=2)]
STOCK_PACK = dict(type="PackSegInputs")
FLIP = dict(type="RandomFlip", prob=1.0)
GEOMETRIC = [
    FLIP,
    dict(type="RandomFlip", prob=0.9, direction=["vertical", "diagonal"]),
    dict(type="RandomRotate", prob=0.9, degree=40),
    dict(type="RandomRotate", prob=1, degree=40, auto_bound=True),
    dict(type="RandomRotate", prob=1, degree=20, center=(30, 20)),
    dict(type="Resize", scale=(150, 90)),
    dict(type="RandomResize", scale=(110, 80), ratio_range=(1, 2), keep_ratio=True),
    dict(type="RandomChoiceResize", scales=[(120, 120), (200, 100)]),
    dict(type="ResizeShortestEdge", scale=120, max_size=400),
    dict(type="RandomCrop", crop_size=(64, 64), cat_max_ratio=0.75),
    dict(type="Pad", size=(128, 128)),
    dict(type="RandomChoice", transforms=[[FLIP], [dict(type="CLAHE", clip_limit=0.1)]]),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Red discs on black."""
    folder = tmp_path_factory.mktemp("dots")
    Image.fromarray(dots(POINTS, (110, 80), 6) * np.uint8([1, 0, 0])).save(folder / "a.png")
    np.savetxt(folder / "a.csv", POINTS, "%d", ",", header="x,y", comments="")
    return folder


def dataset(folder, *pipeline):
    config = dict(type="mmdpd.CrowdDataset", data_root=folder, serialize_data=False)
    return DATASETS.build(dict(config, pipeline=pipeline))


def centroids(mask):
    return cv2.connectedComponentsWithStats(mask.numpy().astype(np.uint8))[3][1:]


@pytest.mark.parametrize("transform", GEOMETRIC, ids=lambda transform: transform["type"])
def test_the_labels_follow_a_geometric_transform(folder, transform):
    pipelines = (
        [LOAD, transform, PACK],
        [LOAD, CROP, transform, PACK],
        [LOAD, transform, CROP, PACK],
        [*STOCK, transform, STOCK_PACK],
    )
    for pipeline in pipelines:
        crops, errors = dataset(folder, *pipeline), []
        for _ in range(6):
            (_, _, red), sample = crops[0].values()
            labels = sample.gt_sem_seg.data[0]
            is_inside = cv2.erode(np.uint8(labels != 255), np.ones((35, 35)), borderValue=0)
            blobs = centroids(labels == 1)
            for x, y in centroids((red > 160) & (labels != 255)):
                if is_inside[int(y), int(x)]:
                    errors.append(np.hypot(*(blobs - (x, y)).T).min())
            assert (red[labels == 1] > 160).float().mean().nan_to_num(1) > 0.9
        # Resizing a mask by its nearest pixels shifts it a little.
        assert max(errors) < (2 if STOCK_PACK in pipeline else 1)


@pytest.mark.parametrize("after", [[], [dict(CROP, scales=(1, 1))]])
def test_what_a_transform_pads_has_no_weight(folder, after):
    turn = dict(type="RandomRotate", prob=1, degree=(30, 31), pad_val=(0, 255, 0))
    (_, green, _), sample = dataset(folder, LOAD, turn, *after, PACK)[0].values()
    assert (green == 255).sum() > 100
    assert sample.gt_maps.weight[0, green == 255].mean() < 0.02


@pytest.mark.parametrize(
    ("transform", "name"),
    [
        (dict(type="RandomRotFlip"), "RandomRotFlip"),
        (dict(type="CenterCrop", crop_size=32), "CenterCrop"),
        (dict(type="ResizeToMultiple"), "ResizeToMultiple"),
        (dict(type="Normalize", mean=[1] * 3, std=[2] * 3), "Normalize"),
        (dict(FLIP, type="mmseg.RandomFlip"), "RandomFlip of mmseg"),
        (dict(type="RandomApply", transforms=[dict(type="RandomRotFlip")]), "RandomRotFlip"),
    ],
)
def test_any_other_is_refused_by_name_unless_the_labels_are_a_mask(folder, transform, name):
    with pytest.raises(InputError, match=name):
        dataset(folder, LOAD, CROP, transform, PACK)
    assert "gt_sem_seg" in dataset(folder, *STOCK, transform, STOCK_PACK)[0]["data_samples"]


def test_the_two_kinds_of_labels_do_not_mix(folder):
    with pytest.raises(InputError, match="RandomScaledCrop changes the heads, but not the mask"):
        dataset(folder, *STOCK, CROP, STOCK_PACK)
    wrapper = dict(
        type="mmseg.MultiImageMixDataset",
        dataset=dict(type="CrowdDataset", data_root=folder, pipeline=[LOAD]),
        pipeline=[dict(type="RandomRotFlip"), PACK],
        _scope_="mmdpd",
    )
    with pytest.raises(InputError, match="dataset's own pipeline"):
        DATASETS.build(wrapper)[0]


@pytest.mark.parametrize(
    "transform",
    [
        dict(type="PhotoMetricDistortion"),
        dict(type="CLAHE"),
        dict(type="AdjustGamma", gamma=2),
        dict(type="RGB2Gray"),
        dict(type="RandomGrayscale", prob=1.0),
    ],
    ids=lambda transform: transform["type"],
)
def test_a_photometric_transform_changes_neither_labels_nor_the_cache(folder, transform):
    crops = dataset(folder, LOAD, transform, dict(type="ColourJitter"), PACK)
    plain = dataset(folder, LOAD, PACK)[0]
    image, sample = crops[0].values()
    assert (image.dtype, image.shape) == (torch.uint8, plain["inputs"].shape)
    assert torch.equal(sample.gt_sem_seg.data, plain["data_samples"].gt_sem_seg.data)
    [cached] = crops.pipeline.transforms[0].cache.values()
    assert np.array_equal(cached["img"], plain["inputs"].permute(1, 2, 0))


@pytest.mark.parametrize("pipeline", [[], [LOAD, PACK], [*STOCK, STOCK_PACK]], ids=len)
def test_transforms_see_bgr_and_the_locator_rgb(folder, pipeline):
    seen = []

    class Look(BaseTransform):
        def transform(self, sample):
            seen.append(sample["img"][18, 20].tolist())
            return sample

    item = dataset(folder, *pipeline[:1], *[Look()] * bool(pipeline), *pipeline[1:])[0]
    [image] = LocatorPreprocessor()({key: [value] for key, value in item.items()})["inputs"]
    assert seen == [[0, 0, 255]] * bool(pipeline)
    assert (image[:, 18, 20].tolist(), image[:, -1, -1].tolist()) == ([255, 0, 0], [*PADDING_RGB])


def test_a_strong_view_takes_photometric_transforms_only():
    red = torch.tensor([[[[255, 0, 0]]]], dtype=torch.uint8)
    grey = dict(type="RandomGrayscale", prob=1.0, channel_weights=(0, 0, 1))  # Of B, G and R.
    assert StrongView([grey])(red).flatten().tolist() == [255] * 3
    for transform in (FLIP, dict(type="PasteClutter", probability=1)):
        with pytest.raises(InputError, match=transform["type"]):
            StrongView([transform])
