"""Each public dataset, in the layout of its download."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from scipy.spatial import KDTree

from mmdpd import InputError
from mmdpd.config import CONFIGS, load_config
from mmdpd.datasets import benchmarks as B
from mmdpd.datasets.base import MissingDataset
from mmdpd.datasets.crowd import CrowdDataset


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MMDPD_DATA", str(tmp_path))
    return tmp_path


def put(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jpg":
        Image.new("RGB", (100, 60)).save(path)
    elif path.suffix == ".mat":
        savemat(path, content)
    else:
        path.write_text(content if isinstance(content, str) else json.dumps(content))


def cells(*items):
    row = np.empty((1, len(items)), object)
    row[0] = items
    return row


def listed(dataset):
    items = map(dataset.get_data_info, range(len(dataset)))
    return {item["img_id"]: item["heads"] for item in items}


def points(dataset):
    return {name: heads.points.tolist() for name, heads in listed(dataset).items()}


@pytest.mark.parametrize(
    ("part", "labels"), [("part_A", "ground-truth"), ("part_A_final", "ground_truth")]
)
def test_shanghaitech_validates_on_its_last_tenth(root, part, labels):
    half = root / "ShanghaiTech" / part / "train_data"
    for n in range(1, 11):
        put(half / f"images/IMG_{n}.jpg")
        info = cells({"location": np.array([[n, 7.0]]), "number": 1})
        put(half / labels / f"GT_IMG_{n}.mat", {"image_info": info})
    put(half / "images/Thumbs.db", "")

    assert list(points(B.ShanghaiTechDataset(split="train"))) == list("123456789")
    assert points(val := B.ShanghaiTechDataset(split="val")) == {"10": [[10, 7]]}
    assert val.radius == 8


def test_shanghaitech_a_radii_are_brought_to_the_images_pixels(root):
    part = root / "ShanghaiTech/part_A"
    put(part / "test_data/images/IMG_1.jpg")
    put(part / "test_gt_loc.txt", "0301 1 96 56 8 16 2\n")  # In a frame of 192 by 112.
    dataset = B.ShanghaiTechDataset()
    assert (points(dataset), dataset.radius) == ({"1": [[50, 30]]}, "large")
    assert listed(dataset)["1"].radii[0] == pytest.approx([4.23, 8.45], abs=0.01)


def test_qnrf_validates_on_its_last_fifth(root):
    for n in range(1, 6):
        put(root / f"UCF-QNRF/Train/img_{n:04d}.jpg")
        put(root / f"UCF-QNRF/Train/img_{n:04d}_ann.mat", {"annPoints": [[n, 2.0]]})
    assert points(B.QNRFDataset(split="val")) == {"img_0005": [[5, 2]]}


def test_jhu_keeps_empty_scenes_squares_its_boxes_and_drops_those_of_no_size(root):
    for name, text in (("0001", "10 20 6 8 1 0\n50 20 0 8 1 0\n70 9 0 0 1 0\n"), ("0002", "")):
        put(root / f"JHU-Crowd/test/images/{name}.jpg")
        put(root / f"JHU-Crowd/test/gt/{name}.txt", text)
    dataset = B.JHUCrowdDataset()
    assert points(dataset) == {"0001": [[10, 20], [50, 20]], "0002": []}
    assert dataset.radius == "large"
    assert listed(dataset)["0001"].radii == pytest.approx(np.array([[4, 32**0.5]] * 2))


@pytest.mark.parametrize(
    ("kind", "image", "line_id", "size", "frame", "scale"),
    [
        (B.QNRFDataset, "UCF-QNRF/Test/img_0002.jpg", 1203, (100, 60), (1296, 768), 12.8),
        (B.QNRFDataset, "UCF-QNRF/Test/img_0002.jpg", 1203, (1030, 770), (1040, 784), 1),
        (B.JHUCrowdDataset, "JHU-Crowd/test/images/0007.jpg", 7, (1030, 770), (1024, 768), 1),
        (B.JHUCrowdDataset, "JHU-Crowd/test/images/0007.jpg", 7, (512, 800), (1024, 1616), 2),
    ],
)
def test_published_radii_are_used_and_small_images_enlarged(
    root, kind, image, line_id, size, frame, scale
):
    (root / image).parent.mkdir(parents=True)
    Image.new("RGB", size).save(root / image)
    line = f"{line_id:04d} 1 {frame[0] // 2} {frame[1] // 4} 8 16 2\n"
    put(root / kind.folder / "ANY_test_gt_loc.txt", line)

    dataset = kind(enlarge_small=True)

    item = dataset.get_data_info(0)
    assert item["heads"].points[0] == pytest.approx([size[0] / 2, size[1] / 4])
    assert (dataset.radius, item["scale"]) == ("large", pytest.approx(scale))
    assert kind().get_data_info(0)["scale"] == 1


def test_nwpu_follows_its_lists_and_has_no_test_labels(root):
    folder = root / "NWPU-Crowd"
    put(folder / "val.txt", "3110 1 2\r\n\r\n")
    put(folder / "test.txt", "3610\n")
    put(folder / "images/3110.jpg")
    put(folder / "images/3610.jpg")
    put(folder / "jsons/3110.json", dict(human_num=1, points=[[4, 5]], boxes=[[0, 0, 6, 8]]))
    assert points(B.NWPUCrowdDataset(split="val")) == {"3110": [[4, 5]]}
    assert listed(B.NWPUCrowdDataset(split="test")) == {"3610": None}


def test_fdst_validates_on_whole_videos(root):
    region = {"shape_attributes": dict(name="rect", x=10, y=20, width=6, height=8)}
    for video in (1, 2, 10):
        for frame in ("001", "002"):
            path = root / f"FDST/train_data/{video}/{frame}.jpg"
            put(path)
            put(path.with_suffix(".json"), {"a": dict(filename=path.name, regions=[region])})
    assert points(B.FDSTDataset(split="val")) == {"10/001": [[13, 24]], "10/002": [[13, 24]]}


def test_mall_tests_on_the_frames_after_800(root):
    frames = cells(*({"loc": np.array([[n / 10, 3.0]])} for n in range(1, 803)))
    put(root / "Mall/mall_gt.mat", {"frame": frames})
    for n in (800, 801):
        put(root / f"Mall/frames/seq_{n:06d}.jpg")
    assert points(test := B.MallDataset()) == {"seq_000801": [[80.1, 3]]}
    assert list(points(B.MallDataset(split="trainval"))) == ["seq_000800"]
    assert test.radius == 16


def test_a_users_folder_splits_in_name_order_and_points_have_no_large_radius(tmp_path):
    for n in range(1, 11):
        put(tmp_path / f"{n}.jpg")
        put(tmp_path / f"{n}.csv", f"x,y\n{n + 2},9\n")
    assert points(CrowdDataset(str(tmp_path), split="val")) == {"10.jpg": [[12, 9]]}
    assert len(CrowdDataset(str(tmp_path), split="train")) == 9
    with pytest.raises(InputError, match="no large radius"):
        CrowdDataset(str(tmp_path), radius="large")


@pytest.mark.parametrize("name", B.__all__)
def test_a_missing_dataset_says_what_it_needs_and_where_to_get_it(root, name):
    kind = getattr(B, name)
    with pytest.raises(MissingDataset) as error:
        kind()
    assert all(part in str(error.value) for part in (str(root / kind.folder), kind.layout, "http"))


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("[!_]*/*.py")), ids=lambda path: path.stem)
def test_no_config_trains_or_chooses_checkpoints_on_a_target(path):
    config = load_config(str(path))
    train, val = config.train_dataloader.dataset, config.val_dataloader
    assert all(source.get("split") != "test" for source in train.get("datasets", [train]))
    if val:
        source = train.type, train.get("part")
        assert (train.split, val.dataset.split) == ("train", "val")
        assert (val.dataset.type, val.dataset.get("part")) == source


@pytest.mark.slow
def test_real_splits_have_their_published_sizes(real_data):
    sizes = [len(B.ShanghaiTechDataset(split=split)) for split in ("train", "val", "test")]
    assert sizes == [270, 30, 182]
    assert next(iter(listed(B.ShanghaiTechDataset(split="val")))) == "271"
    assert sum(map(len, listed(B.ShanghaiTechDataset(part="B")).values())) == 39_208
    assert sum(map(len, listed(B.SCUTHeadDataset()).values())) == 2059


@pytest.mark.slow
@pytest.mark.parametrize("part", "AB")
def test_real_radii_lie_on_the_mat_files_heads(real_data, part):
    revised, original = (listed(B.ShanghaiTechDataset(part, radius=r)) for r in ("large", 8))
    for name, heads in revised.items():
        assert np.median(KDTree(original[name].points).query(heads.points)[0]) < 4, name


def test_real_jhu_labels_load(real_data, tmp_path):
    shutil.copytree(real_data / "label-samples/jhu/gt", tmp_path / "val/gt")
    for name in ("0303", "0307", "0552"):
        put(tmp_path / f"val/images/{name}.jpg")
    dataset = B.JHUCrowdDataset(data_root=str(tmp_path), split="val")
    assert [len(heads) for heads in listed(dataset).values()] == [15, 13, 79]  # Less 42 of 0×0.
