import contextlib
import io
import json
import os
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

from mmdpd import Heads, InputError
from mmdpd.formats.labels import (
    FORMATS,
    coco_document,
    labelme_document,
    read_labels,
    read_mall,
)
from mmdpd.formats.text import MAX_FILE_BYTES

VOC = """<annotation><filename>old.jpg</filename><size><width>0</width><height>0</height></size>
<object><name>head</name><bndbox><xmin>20</xmin><ymin>30</ymin><xmax>40</xmax><ymax>70</ymax>
</bndbox><part><name>ear</name></part></object></annotation>"""
RECT = {"name": "rect", "x": 20, "y": 30, "width": 20, "height": 40}
VIA_HEADER = "filename,file_size,region_shape_attributes,region_attributes\n"


def cvat(shape):
    return (
        f'<annotations><image name="a.jpg" width="200" height="100">{shape}</image></annotations>'
    )


def coco(*annotations, **category):
    return {
        "images": [{"id": 7, "file_name": "a.jpg", "width": 200, "height": 100}],
        "categories": [{"id": 1, "name": "head", **category}],
        "annotations": [{"image_id": 7, "category_id": 1, **item} for item in annotations],
    }


def labelme(kind, *points):
    return {"imagePath": "a.jpg", "shapes": [{"label": "h", "shape_type": kind, "points": points}]}


def via(shape, **attributes):
    region = {"shape_attributes": shape, "region_attributes": attributes}
    return {"a.jpg12": {"filename": "a.jpg", "regions": [region]}}


def mat(**variables):
    savemat(buffer := io.BytesIO(), variables)
    return buffer.getvalue()


def cell(*items):
    array = np.empty((1, len(items)), object)
    array[0] = items
    return array


# Each is one head at (30, 50), 20 wide and 40 high.
BOXES = [
    ("voc", "a.xml", VOC),
    ("cvat", "all.xml", cvat('<box label="h" xtl="20" ytl="30" xbr="40" ybr="70"/><tag/>')),
    ("cvat", "all.xml", cvat('<ellipse label="h" cx="30" cy="50" rx="10" ry="20"/>')),
    ("cvat", "all.xml", cvat('<polygon label="h" points="20,30;40,45;25,70"/>')),
    ("cvat", "all.xml", cvat('<mask label="h" left="20" top="30" width="20" height="40"/>')),
    ("coco", "all.json", coco({"bbox": [20, 30, 20, 40]})),
    ("labelme", "a.json", labelme("rectangle", [40, 70], [20, 30])),
    ("labelme", "a.json", labelme("polygon", [20, 30], [40, 45], [25, 70])),
    ("via", "all.json", via(RECT)),
    ("via", "all.json", {"_via_settings": {}, "_via_img_metadata": via(RECT)}),
    ("via", "a.json", {"k": {"filename": "x", "regions": {"0": {"shape_attributes": RECT}}}}),
    ("via", "all.json", via({"name": "ellipse", "cx": 30, "cy": 50, "rx": 10, "ry": 20})),
    ("via", "all.csv", "#" + VIA_HEADER + 'a.jpg,1,"' + json.dumps(RECT).replace('"', '""') + '"'),
    ("cclabeler", "a.json", {"points": [], "boxes": [{"sx": 20, "sy": 30, "ex": 40, "ey": 70}]}),
    ("nwpu", "a.json", {"points": [[30, 50]], "boxes": [[22, 30, 42, 70]]}),
    ("yolo", "a.txt", "0 0.15 0.5 0.1 0.4\n"),
    ("yolo", "a.txt", "0 0.15 0.5 0.1 0.4 0.93\n"),
    ("yolo", "a.txt", "0 0.1 0.3 0.2 0.45 0.125 0.7\n"),
    ("jhu", "a.txt", "30 50 20 40 1 0\n"),
    ("csv", "a.csv", "cx,cy,w,h\n30,50,20,40\n"),
    ("csv", "a.csv", "left,top,width,height\n20,30,20,40\n"),
    ("csv", "all.csv", "filename,width,height,xmin,ymin,xmax,ymax\na.jpg,200,100,20,30,40,70"),
]
# Each is one head at (30, 50).
POINTS = [
    ("cvat", "all.xml", cvat('<points label="h" points="30,50"/>')),
    ("coco", "all.json", coco({"keypoints": [30, 50, 2], "bbox": [0, 0, 90, 90]})),
    ("coco", "all.json", coco({"keypoints": [9, 9, 2, 30, 50, 1]}, keypoints=["nose", "Head"])),
    (
        "coco",
        "all.json",
        coco(
            {"keypoints": [0, 0, 0, 28, 50, 2, 32, 50, 2, 9, 90, 2]},
            keypoints=["nose", "left_eye", "right_ear", "left_forearm"],
        ),
    ),
    ("labelme", "a.json", labelme("point", [30, 50])),
    ("via", "all.json", via({"name": "point", "cx": 30, "cy": 50})),
    ("cclabeler", "a.json", {"points": [{"x": 30, "y": 50}], "boxes": []}),
    ("nwpu", "a.json", {"points": [[30, 50]]}),
    ("jhu", "a.txt", "30 50 0 0 1 1\n"),
    ("mat", "a_ann.mat", mat(annPoints=np.uint8([[30, 50]]))),
    ("mat", "GT_a.mat", mat(image_info=cell({"location": [[30.0, 50.0]], "number": 1}))),
    ("csv", "a.txt", "30 50\n"),
]


def short(value):
    return value if isinstance(value, str) and len(value) < 10 else ""


@pytest.mark.parametrize(("format", "name", "content"), BOXES, ids=short)
def test_a_box_is_read_whether_its_format_is_recognised_or_named(one_image, format, name, content):
    one_image.write(name, content)
    for heads in (one_image.heads(), one_image.heads(format=format)):
        assert_allclose(heads.points, [[30, 50]])
        assert_allclose(heads.sizes, [[20, 40]])
        assert_allclose(heads.radii, [[10, 500**0.5]])


@pytest.mark.parametrize(("format", "name", "content"), POINTS, ids=short)
def test_a_point_is_read_without_a_size(one_image, format, name, content):
    path = one_image.write(name, content)
    for heads in (one_image.heads(), read_labels(path, format)):
        assert heads.points.tolist() == [[30, 50]]
        assert heads.sizes is None


def test_a_labelme_circle_runs_from_its_centre_to_its_rim(one_image):
    one_image.write("a.json", labelme("circle", [30, 50], [33, 54]))
    assert one_image.heads().sizes.tolist() == [[10, 10]]


def test_among_boxes_a_point_has_a_size_of_nan(one_image):
    one_image.write("a.txt", "30 50 20 40 1 0\n60 50 0 0 1 0\n")
    assert_array_equal(one_image.heads().sizes, [[20, 40], [np.nan, np.nan]])


def test_cvat_tracks_are_split_by_frame_and_end_where_they_leave(folder):
    folder.images("images/frame_000000.png", "images/frame_000001.png", "images/frame_000002.png")
    folder.write(
        "annotations.xml",
        """<annotations><track label="head"><points frame="0" outside="0" points="5,6;7,8"/>
        <points frame="1" outside="1" points="9,9"/></track></annotations>""",
    )
    assert list(folder.points().values()) == [[[5, 6], [7, 8]], [], []]


def test_coco_crowd_regions_are_left_out_with_a_warning(one_image):
    one_image.write("c.json", coco({"bbox": [0, 0, 90, 90], "iscrowd": 1}, {"bbox": [4, 4, 2, 2]}))
    assert one_image.points() == {"a.jpg": [[5, 5]]}
    assert one_image.problems() == [("warning", "no-head", "c.json", None)]


def test_mall_frames_are_listed_in_order(folder):
    path = folder.write("gt.mat", mat(frame=cell({"loc": [[1, 2]]}, {"loc": [[3, 4], [5, 6]]})))
    assert [heads.points.tolist() for heads in read_mall(path)] == [[[1, 2]], [[3, 4], [5, 6]]]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json", "a.xml"])
def test_an_empty_file_is_an_empty_scene(one_image, name):
    one_image.write(name, "\ufeff\r\n")
    assert one_image.points() == {"a.jpg": []}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"shapes":\n[', r"a.json, line 2: not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", {"boxes": 1}, "not labels in any of the formats"),
        ("a.json", labelme("line", [1, 2], [3, 4]), "marks no one head"),
        ("a.json", labelme("point", [1, None]), "shape 1: a value is missing"),
        ("c.json", coco({"bbox": [1, 2, -3, 4]}), "annotation 1: a box has a negative width"),
        ("c.json", coco({"image_id": 8}), "no image has the id 8"),
        ("a.xml", VOC[:-9], "a.xml, line 3: not valid XML"),
        ("a.xml", VOC.replace("<xmin>20", "<xmin>2O"), "line 2: <bndbox>: '2O' is not a finite"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><annotation>&e;</annotation>', "XML entities"),
        ("a.mat", b"MATLAB", "not a readable MATLAB file"),
        ("a.mat", mat(other=1), "Save the points as `annPoints`"),
        ("a.mat", mat(annPoints=np.ones((2, 5))), "isn't N×2"),
        ("a.txt", "0 0.1 0.1 0.1 0.1\n0 30 50 20 40", "line 2: expected a class number"),
        ("a.txt", "x y\n1 2 é".encode("cp1252"), "line 2: not UTF-8"),
    ],
    ids=short,
)
def test_a_bad_file_gets_its_name_and_the_cause(one_image, name, content, message):
    one_image.write(name, content)
    with pytest.raises(InputError, match=message) as raised:
        one_image.points()
    assert name in str(raised.value)


def test_a_file_over_the_size_limit_is_refused(one_image):
    os.truncate(one_image.write("a.json", ""), MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 1 GB"):
        one_image.points()


def test_an_unknown_format_gets_the_list_of_formats(one_image):
    with pytest.raises(InputError, match=", ".join(FORMATS)):
        one_image.points(format="pascal")


def damaged(content, rng):
    """A copy with one JSON value, or a few bytes, replaced."""
    if isinstance(content, str):
        start = rng.randrange(len(content))
        filler = rng.choice(["", ",", '"', "\n", "\0", " ", "-", "9e999", ";", "#", "x"])
        return content[:start] + filler + content[start + rng.randrange(4) :]
    parent = document = json.loads(json.dumps(content))
    while True:
        key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        if not parent[key] or not isinstance(parent[key], dict | list) or rng.random() < 0.25:
            parent[key] = rng.choice([None, "", "x", "\0", [], {}, [[]], [1], -1, 10**400, True])
            return document
        parent = parent[key]


def test_a_damaged_file_loads_or_raises_an_input_error(one_image):
    rng = random.Random(0)
    for _, name, content in (BOXES + POINTS) * 20:
        if not isinstance(content, bytes):
            path = one_image.write(name, damaged(content, rng))
            with contextlib.suppress(InputError):
                assert np.isfinite(one_image.heads().points).all()
            path.unlink()


@pytest.fixture
def predictions(folder):
    folder.images("cam1/a.jpg", "cam2/a.jpg")
    return {
        "cam1/a.jpg": Heads([[1.25, 2], [199, 99]], scores=[0.5, 1]),
        "cam2/a.jpg": Heads.empty(),
    }


def test_written_labelme_reads_back_from_outside_the_folder(folder, predictions):
    for stem, (name, heads) in zip(["a", "a_2"], predictions.items(), strict=True):
        document = labelme_document(f"../set/{name}", (200, 100), heads)
        assert document["flags"]["model-labelled"]
        folder.write(f"../out/{stem}.json", document)
    expected = {name: heads.points.tolist() for name, heads in predictions.items()}
    assert folder.points(labels=str(folder.root.parent / "out")) == expected


@pytest.mark.parametrize("prefix", ["", "../set/"])
def test_written_coco_reads_back_and_claims_no_sizes(folder, predictions, prefix):
    document = coco_document((prefix + n, (200, 100), heads) for n, heads in predictions.items())
    assert "model-labelled" in document["info"]["description"]
    assert [item["bbox"][2:] for item in document["annotations"]] == [[0, 0], [0, 0]]
    folder.write("../out/coco.json", document)
    expected = {name: heads.points.tolist() for name, heads in predictions.items()}
    assert folder.points(labels="../out/coco.json") == expected
