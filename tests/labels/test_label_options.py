"""Nothing is guessed, no option is ignored, and what a message advises works."""

import io
import json

import numpy as np
import pytest

from mmdpd import InputError

NAMES = ["1.jpg", "2.jpg", "3.jpg", "4.jpg"]
# Each labels the first image, with a head at (30, 50), and may just not have got to the others.
PARTIAL = {
    "all.csv": "image,x,y\n1.jpg,30,50",
    "1.txt": "0 0.15 0.5 0.1 0.1",
    "1.json": {"points": [[30, 50]]},
    "gt.txt": "1,1,25,45,10,10,1,1,1",
    "coco.json": {
        "images": [{"id": name, "file_name": name} for name in NAMES],
        "annotations": [{"image_id": "1.jpg", "bbox": [25, 45, 10, 10]}],
    },
    "cvat.xml": '<annotations><image name="1.jpg"><points points="30,50"/></image>'
    + "".join(f'<image name="{name}"/>' for name in NAMES[1:])
    + "</annotations>",
    "via.json": [{"filename": name, "regions": []} for name in NAMES[1:]]
    + [{"filename": "1.jpg", "regions": [{"shape_attributes": dict(name="point", cx=30, cy=50)}]}],
}


@pytest.mark.parametrize("name", PARTIAL)
def test_the_user_says_what_an_image_without_labels_is(folder, name):
    folder.images(*NAMES)
    folder.write(name, PARTIAL[name])
    folder.write("README.txt", "Taken at the gate")
    with pytest.raises(InputError, match=r"2\.jpg: .*--unlabelled empty .*--unlabelled skip"):
        folder.points()
    assert folder.points(unlabelled="skip") == {"1.jpg": [[30, 50]]}
    assert list(folder.points(unlabelled="empty").values()) == [[[30, 50]], [], [], []]


def test_even_one_image_that_a_file_lists_with_no_shape_is_not_guessed_at(folder):
    folder.images(*NAMES[:2])
    folder.write(
        "coco.json", {**PARTIAL["coco.json"], "images": PARTIAL["coco.json"]["images"][:2]}
    )
    assert folder.problems() == [("error", "no-shapes", NAMES[1], None)]
    assert list(folder.points(unlabelled="empty").values()) == [[[30, 50]], []]
    assert list(folder.points(unlabelled="skip").values()) == [[[30, 50]]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("all.csv", "image,x,y\n1.jpg,5,6\n2x.jpg,7,8", "no image matches '2x.jpg'"),
        ("2.json", "", "failed save"),
        ("all.txt", "2.jpg 5 6 7", "3 numbers a row"),
    ],
)
def test_labels_that_went_astray_never_become_empty_scenes(folder, name, content, message):
    folder.images(*NAMES[:2])
    folder.write(name, content)
    with pytest.raises(InputError, match=message):
        folder.points(unlabelled="empty")


def npy(rows):
    np.save(buffer := io.BytesIO(), rows)
    return buffer.getvalue()


BODIES = "cx,cy,w,h\n" + "".join(f"{10 * n},50,8,22\n" for n in range(1, 13))
NO_ANNOTATIONS = {"images": [{"id": 1, "file_name": "1.jpg"}], "annotations": []}


@pytest.mark.parametrize(
    ("name", "content", "given", "cause", "advice", "heads"),
    [
        ("README.txt", "Rooms", "", "has no labels", "--unlabelled empty", 0),
        ("c.json", NO_ANNOTATIONS, "", "CVAT drops points", "--unlabelled empty", 0),
        ("1.txt", "", "", "no head at all", "--unlabelled empty", 0),
        ("1.txt", "30 50 1", "", "3 numbers a row", "--format points", 1),
        ("walk.txt", "1,4,25,45,10,10,1", "", "mot (a frame", "--format mot", 1),
        ("all.csv", "frame,id,x,y,w,h\n1,4,25,45,10,10", "", "corner or", "--format xywh", 1),
        ("1.npy", npy([[30, 50, 7]]), "", "1×3 array", "--format points", 1),
        ("1.npy", npy([[25, 45, 35, 55]]), "", "xyxy", "--format xyxy", 1),
        ("1.csv", BODIES, "", "whole people", "--classes *", 12),
        ("1.csv", "x,y\n5,6", "--classes head", "no class column", "", 1),
        ("1.csv", "x,y\n5,6", "--format xyxy", "says points, not xyxy", "", 1),
        ("all.csv", "h,5,6,1.jpg,200,100", "--format xywh", "are points, not xywh", "", 1),
        ("1.csv", "x,y\n5,6", "--format coco --unlabelled empty", "no coco labels", "", 1),
        ("README.txt", "Rooms", "--unlabelled skip", "holds no labels", None, 0),
    ],
    ids=lambda value: str(value)[:12],
)
def test_advice_works_when_followed(mmdpd, folder, name, content, given, cause, advice, heads):
    folder.images("1.jpg")
    folder.write(name, content)
    refused = mmdpd("check", folder.root, *given.split())
    assert refused.code == 1
    assert cause in refused.out
    if advice is not None:
        assert advice.partition(" ")[0] in refused.out
        followed = mmdpd("check", folder.root, "--json", *advice.split())
        assert (followed.code, json.loads(followed.out)["heads"]) == (0, heads)


def test_a_config_gets_the_choices(one_image):
    with pytest.raises(InputError, match="'empty' or 'skip'"):
        one_image.points(unlabelled="ignore")


def test_an_image_whose_only_entry_has_no_point_is_not_merely_listed(folder):
    folder.images(*NAMES[:2])
    document = {**PARTIAL["coco.json"], "images": PARTIAL["coco.json"]["images"][:2]}
    blank = dict(image_id=document["images"][1]["id"], bbox=[0, 0, 0, 0], num_keypoints=0)
    folder.write("coco.json", {**document, "annotations": [*document["annotations"], blank]})
    assert list(folder.points().values()) == [[[30, 50]], []]
