import json

import pytest

from mmdpd import InputError
from mmdpd.formats.labels import read_folder, read_labels, read_mall
from mmdpd.formats.nwpu_text import read_ground_truth


def test_scut_heads_mistyped_class_is_neither_dropped_nor_taken_silently(real_data):
    with pytest.raises(InputError, match=r"PartA_01006\.xml, line 14: is 'headd"):
        read_folder(real_data / "SCUT-HEAD")
    images = read_folder(real_data / "SCUT-HEAD", classes=["*"])
    objects = [path.read_text().count("<object>") for path in real_data.glob("SCUT-HEAD/*/*.xml")]
    assert sum(len(image.heads) for image in images) == sum(objects)


def test_shanghaitech_b_has_its_published_count(real_data):
    paths = real_data.glob("ShanghaiTech/part_B/test_data/ground-truth/*.mat")
    assert sum(len(read_labels(path, "mat")) for path in paths) == 39_121


def test_malls_frames_find_their_entries(real_data):
    frames = read_mall(real_data / "Mall/mall_gt.mat")
    assert len(frames) == 2000
    for image in read_folder(real_data / "Mall/frames"):
        assert image.heads.points == pytest.approx(
            frames[int(image.path.stem[4:]) - 1].points, abs=2
        )


def test_samples_hold_the_counts_that_they_state(real_data):
    samples = real_data / "label-samples"
    for line in (samples / "jhu/image_labels.txt").read_text().split():
        name, count, *_ = line.split(",")
        assert len(read_labels(samples / f"jhu/gt/{name}.txt", "jhu")) == int(count)
    for path in samples.glob("cclabeler/*.json"):
        assert len(read_labels(path, "cclabeler")) == json.loads(path.read_text())["human_num"]


def test_shanghaitech_as_radii_load_despite_two_short_lines(real_data, caplog):
    truth = read_ground_truth(real_data / "ShanghaiTech/part_A/test_gt_loc.txt")
    assert (len(truth), len(truth["415"]), len(truth["442"])) == (182, 1194, 213)
    assert len(caplog.records) == 2
