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
ROTATED_VOC = """<annotation><object><name>head</name><robndbox><cx>30</cx><cy>50</cy><w>20</w>
<h>40</h><angle>0.4</angle></robndbox></object></annotation>"""
SKELETON = """<skeleton label="person"><points label="foot" points="9,90"/>
<points label="Nose" points="30,50"/><points label="leftEye" outside="1" points="9,9"/>
</skeleton>"""
CVAT_MASK = {"iscrowd": 1, "segmentation": {"counts": [9]}, "attributes": {"occluded": False}}
PERCENT = {"x": 10, "y": 30, "width": 10, "height": 40}
MAKESENSE = "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height"
MOT_2015 = "<frame>, <id>, <bb_left>, <bb_top>, <bb_width>, <bb_height>, <conf>, <x>, <y>, <z>"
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


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def region(id="r", **value):
    return {"id": id, "original_width": 200, "original_height": 100, "value": value}


def dot():
    return region(x=15, y=50, width=0.4, keypointlabels=["head"])


def studio(*results, image="/data/upload/3/0a1b2c3d-a.jpg"):
    return [{"data": {"image": image}, "annotations": [{"result": r} for r in results]}]


def studio_csv(**value):
    regions = json.dumps([{**value, "original_width": 200, "original_height": 100}])
    quoted = regions.replace('"', '""')
    return f'annotation_id,annotator,id,img,label\n4,1,1,s3://b/a.jpg,"{quoted}"\n'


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
    ("yolo", "a.txt", "0 0.15 0.5 0.1 0.4 17\n"),
    ("yolo", "a.txt", "0 0.15 0.3 0.2 0.5 0.15 0.7 0.1 0.5\n"),
    ("labelme", "a.json", labelme("oriented_rectangle", [30, 30], [40, 50], [30, 70], [20, 50])),
    ("labelme", "a.json", labelme("rotation", [30, 30], [40, 50], [30, 70], [20, 50])),
    ("voc", "a.xml", ROTATED_VOC),
    ("coco", "all.json", coco({"bbox": [], "segmentation": [[20, 30, 40, 45, 25, 70]]})),
    ("coco", "all.json", coco({"bbox": [20, 30, 20, 40], **CVAT_MASK})),
    ("label-studio", "all.json", studio([region(**PERCENT, rectanglelabels=["h"])])),
    ("label-studio", "all.json", studio([region(**PERCENT), region(**PERCENT, labels=["h"])])),
    ("label-studio", "all.json", studio([region(x=25, y=40, width=10, height=40, rotation=90)])),
    ("label-studio", "all.json", studio([region(x=15, y=50, radiusX=5, radiusY=20)])),
    ("label-studio", "all.json", studio([region(points=[[10, 30], [20, 45], [12, 70]])])),
    ("label-studio", "all.json", [{"image": "a.jpg", "box": [{**PERCENT, "original_width": 9}]}]),
    ("label-studio", "all.csv", studio_csv(**PERCENT)),
    ("makesense", "all.csv", "head,20,30,20,40,a.jpg,200,100"),
    ("makesense", "all.csv", "1;40;60;40;80;a.jpg;400;200"),
    ("mot", "gt.txt", "1,1,20,30,20,40"),
    ("mot", "walk.txt", "1,-1,20,30,20,40,1,-1,-1,-1"),
    ("mot", "walk.csv", "1,1,20,30,20,40,1,1,0.5\n1,2,90,30,20,40,0,3,1"),
    ("mot", "walk.csv", "Frame,ID,x,y,w,h,conf,class,visibility\n1,1,20,30,20,40,1,1,1"),
    ("mot", "t.csv", f"{MOT_2015}\n1,1,20,30,20,40,1,-1,-1,-1"),
    ("csv", "a.txt", "imagesource:drone\n30 30 40 50 30 70 20 50 head 0"),
    ("csv", "a.csv", "x1,y1,x2,y2,x3,y3,x4,y4\n30,30,40,50,30,70,20,50"),
    ("csv", "all.csv", f"{MAKESENSE}\nhead,20,30,20,40,a.jpg,200,100"),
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
    ("mat", "a.mat", mat(heads=[[30, 50]], count=1)),
    ("npy", "a.npy", npy(np.uint8([[30, 50]]))),
    ("makesense", "all.csv", ",30,50,a.jpg,200,100"),
    ("cvat", "all.xml", cvat(SKELETON)),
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


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "0 0 0 0 0\n0 0.15 0.5 0.1 0.1"),
        ("a.txt", "0 .6 .6 .1 .1 0 0 0\n0 .15 .5 .1 .1 .15 .5 2"),
        ("a.csv", "x,y\n-1,-1\n0,0\n30,50"),
        ("a.csv", "xmin,ymin,xmax,ymax\n-1,-1,-1,-1\n28,48,32,52"),
        ("a.npy", npy([[30, 50], [0, 0], [0, 0]])),
        ("c.json", coco({"bbox": [0, 0, 0, 0], "keypoints": []}, {"keypoints": [30, 50, 2]})),
        ("c.json", coco({"keypoints": [0, 0, 2]}, {"keypoints": [30, 50, 2]})),
        (
            "c.json",
            coco(
                {"bbox": [90, 9, 30, 80], "keypoints": []},
                {"keypoints": [30, 50, 2]},
                name="person",
                keypoints=["head"],
            ),
        ),
    ],
    ids=short,
)
def test_a_placeholder_is_named_and_is_no_head(one_image, name, content):
    one_image.write(name, content)
    assert one_image.points() == {"a.jpg": [[30, 50]]}
    assert [(severity, file) for severity, _, file, _ in one_image.problems()] == [
        ("warning", name)
    ]


@pytest.mark.parametrize(
    ("row", "settings"),
    [
        (".15 .5 .05 .1 .15 .5", ""),
        (".15 .7 .1 .5 .15 .5 2", ""),
        (".15 .5 .05 .1 .15 .5 0.93", ""),
        (".15 .7 .1 .5 .14 .5 2 .16 .5 1" + " 0 0 0" * 3 + " .15 .9 2" * 12, ""),
        (".15 .6 .15 .6 .15 .5", "kpt_shape: [1, 2]"),
        (".15 .7 .1 .5 .1 .9 .15 .5", "kpt_shape: [2, 2]\nkpt_names: {0: [foot, head]}"),
        (".15 .5 .1 .2 .14 .5 2 .13 .5 2", "names: [head]"),
    ],
)
def test_a_yolo_pose_gives_its_head(one_image, row, settings):
    one_image.write("a.txt", f"0 {row}")
    one_image.write("data.yaml", settings)
    assert one_image.points() == {"a.jpg": [[30, 50]]}


def test_random_yolo_outlines_and_poses_are_told_apart(one_image):
    rng = np.random.default_rng(0)
    for trial in range(60):
        centres, radius = rng.uniform(0.03, 0.97, (12, 1, 2)), rng.uniform(0.005, 0.03)
        corners = rng.choice([4, 6, 8, 20])
        angles = np.arange(corners) * 2 * np.pi / corners + rng.uniform(0, 7, (12, 1))
        outlines = centres + radius * np.stack([np.cos(angles), np.sin(angles)], 2)
        poses = np.hstack([centres + radius / 2, np.full_like(centres, 2 * radius), centres])
        rows = (outlines if trial % 2 else poses).reshape(12, -1)
        one_image.write("a.txt", "\n".join(f"0 {' '.join(map(str, row))}" for row in rows))
        assert_allclose(one_image.heads(classes="*").points, centres[:, 0] * (200, 100))


@pytest.mark.parametrize(
    "address",
    [
        "/data/upload/3/0a1b2c3d-my_gate_1.jpg",
        "/data/local-files/?d=shots/my%20gate%20%281%29.jpg",
        "https://example.com/my%20gate%20(1).jpg?signature=x",
    ],
)
def test_label_studio_finds_its_image_and_takes_only_what_was_submitted(folder, address):
    folder.images("my gate (1).jpg", "empty.jpg", "skipped.jpg")
    skipped = {"data": {"image": "skipped.jpg"}, "predictions": [{"result": [dot()]}]}
    skipped["annotations"] = [{"result": [], "was_cancelled": True}]
    choice = {"id": "c", "value": {"choices": ["day"]}}
    tasks = [*studio([dot(), choice], image=address), *studio([], image="empty.jpg"), skipped]
    folder.write("project.json", tasks)
    assert folder.points(unlabelled="skip") == {"empty.jpg": [], "my gate (1).jpg": [[30, 50]]}


def test_a_labelme_circle_runs_from_its_centre_to_its_rim(one_image):
    one_image.write("a.json", labelme("circle", [30, 50], [33, 54]))
    assert one_image.heads().sizes.tolist() == [[10, 10]]


def test_among_boxes_a_point_has_a_size_of_nan(one_image):
    one_image.write("a.txt", "30 50 20 40 1 0\n60 50 0 0 1 0\n")
    assert_array_equal(one_image.heads().sizes, [[20, 40], [np.nan, np.nan]])


def test_cvat_tracks_are_split_by_frame_and_end_where_they_leave(folder):
    folder.images("images/frame_000000.png", "images/frame_000001.png")
    folder.write(
        "annotations.xml",
        """<annotations><track label="head"><points frame="0" outside="0" points="5,6;7,8"/>
        <points frame="1" outside="1" points="9,9"/></track></annotations>""",
    )
    assert list(folder.points().values()) == [[[5, 6], [7, 8]], []]


def test_coco_crowd_regions_are_left_out_with_a_warning(one_image):
    one_image.write("c.json", coco({"bbox": [0, 0, 90, 90], "iscrowd": 1}, {"bbox": [4, 4, 2, 2]}))
    assert one_image.points() == {"a.jpg": [[5, 5]]}
    assert one_image.problems() == [("warning", "no-head", "c.json", None)]


def test_mall_frames_are_listed_in_order(folder):
    path = folder.write("gt.mat", mat(frame=cell({"loc": [[1, 2]]}, {"loc": [[3, 4], [5, 6]]})))
    assert [heads.points.tolist() for heads in read_mall(path)] == [[[1, 2]], [[3, 4], [5, 6]]]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_an_empty_table_is_an_empty_scene(folder, name):
    folder.images("a.jpg", "b.jpg")
    folder.write(name, "\ufeff\r\n")
    folder.write("b.txt", "5 6")
    assert folder.points() == {"a.jpg": [], "b.jpg": [[5, 6]]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '{"shapes":\n[', r"a.json, line 2: not valid JSON"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", {"boxes": 1}, "not labels in any of the formats"),
        ("a.json", labelme("line", [1, 2], [3, 4]), "marks no one head"),
        ("a.json", labelme("point", [1, None]), "shape 1: a value is missing"),
        ("c.json", coco({"bbox": [1, 2, -3, 4]}), r"annotation 1 \(of a.jpg\): a box has a neg"),
        ("c.json", coco({"id": 9, "bbox": []}), r"\(id 9, of a.jpg\): its box is empty"),
        ("c.json", coco({"bbox": [1, 2, 3, 4, 5]}), "`bbox` has 5 numbers"),
        ("a.json", "", "failed save"),
        ("a.xml", "\n", "failed save"),
        ("a.npy", "", "failed save"),
        ("a.npy", npy(np.ones((100, 200))), "100×200 array isn't N×2"),
        ("a.npy", npy(np.array([[1, None]])), "not a whole NumPy array of numbers"),
        ("a.npy", npy(np.ones((3, 2)))[:-4], "not a whole NumPy array"),
        ("a.mat", mat(a=np.ones((3, 2)), b=np.ones((3, 2))), "holds 2 arrays"),
        ("a.txt", "0 .5 .5 .1 .1 .5 .5 2 .5 .5 2", "none of its keypoints is named"),
        ("all.json", studio([dot()], [dot()]), "has 2 annotations"),
        ("all.json", studio([region(rle=[1], brushlabels=["h"])]), "marks no one head"),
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


@pytest.mark.slow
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
