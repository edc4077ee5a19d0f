import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.io import savemat

from mmdpd import Heads, InputError
from mmdpd.formats.images import read_image
from mmdpd.formats.labels import coco_document, labelme_document


def test_edge_heads_move_in_and_strays_and_duplicates_go_with_one_warning(one_image, caplog):
    one_image.write("a.txt", "5 6\n-1 100\n260 50\n5 6\n7 8")
    assert one_image.points() == {"a.jpg": [[5, 6], [0, 99.99], [7, 8]]}
    assert len(caplog.records) == 1
    expected = [("warning", "outside", "a.txt", 3), ("warning", "duplicate", "a.txt", 4)]
    assert one_image.problems() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10 20\n50 150\n70 180", "line 2: 2 heads .* probably swapped"),
        ("0.1 0.2\n0.5 1", "probably normalised"),
        ("10 20\n300 150\n400 250\n500 90", "3 heads .* outside the 200×100 image, of 4"),
    ],
)
def test_coordinates_that_cannot_be_right_are_refused(one_image, text, message):
    one_image.write("a.txt", text)
    with pytest.raises(InputError, match=message):
        one_image.points()


def test_labels_of_a_resized_image_are_scaled_with_a_warning(one_image):
    one_image.write("a.json", labelme_document("a.jpg", (400, 200), Heads([[300, 50]])))
    assert one_image.points() == {"a.jpg": [[150, 25]]}
    assert one_image.problems() == [("warning", "scaled", "a.json", None)]


def test_a_stated_size_of_other_proportions_is_refused(one_image):
    one_image.write("a.json", labelme_document("a.jpg", (100, 200), Heads([[30, 50]])))
    with pytest.raises(InputError, match="states a size of 100×200, but the image is 200×100"):
        one_image.points()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_label_on_the_stored_image_stays_on_its_pixel(folder, orientation):
    folder.root.mkdir()
    image, exif = Image.new("L", (200, 100)), Image.Exif()
    image.putpixel((30, 10), 255)
    exif[ExifTags.Base.Orientation] = orientation
    image.save(folder.root / "a.png", exif=exif)
    savemat(folder.root / "a.mat", {"annPoints": [[30.5, 10.5]]})
    ((y, x),) = np.argwhere(read_image(folder.root / "a.png")[..., 0])
    assert folder.points() == {"a.png": [[x + 0.5, y + 0.5]]}


@pytest.fixture
def turned(folder):
    """Stored as 200×100, and 100×200 when turned a quarter clockwise."""
    folder.images("a.jpg", orientation=6)
    return folder


@pytest.mark.parametrize(
    ("stated_wh", "stated", "expected"),
    [
        ((100, 200), [30, 10], [30, 10]),
        ((200, 100), [30, 10], [90, 30]),
        ((200, 100), [30, 150], [30, 150]),
    ],
    ids=["upright", "stored", "stored size but upright points"],
)
def test_a_stated_size_tells_whether_labels_are_turned(turned, stated_wh, stated, expected):
    turned.write("c.json", coco_document([("a.jpg", stated_wh, Heads([stated]))]))
    assert turned.points() == {"a.jpg": [expected]}


def test_a_box_that_fits_only_the_stored_image_turns_with_it(turned):
    turned.write("a.csv", "cx,cy,w,h\n150,10,8,4")
    heads = turned.heads()
    assert (heads.points.tolist(), heads.sizes.tolist()) == ([[90, 150]], [[4, 8]])


def test_labels_that_fit_both_ways_are_refused_until_the_user_says_which(turned):
    turned.write("a.txt", "30 10")
    assert turned.problems() == [("error", "rotated", "a.txt", None)]
    assert turned.points(drawn_on="upright") == {"a.jpg": [[30, 10]]}
    assert turned.points(drawn_on="stored") == {"a.jpg": [[90, 30]]}


@pytest.mark.parametrize(("telling", "expected"), [("150 10", [170, 90]), ("10 150", [30, 10])])
def test_one_photo_that_tells_settles_the_others_of_its_folder(turned, telling, expected):
    turned.write("a.txt", telling)
    turned.images("b.jpg", orientation=3)
    turned.write("b.txt", "30 10")
    assert turned.points()["b.jpg"] == [expected]
    assert turned.problems() == []


def test_photos_that_disagree_settle_nothing(turned):
    turned.images("b.jpg", "c.jpg", orientation=6)
    turned.write("h.csv", "image,x,y\na.jpg,150,10\nb.jpg,10,150\nc.jpg,30,10")
    assert [kind for _, kind, *_ in turned.problems()] == ["rotated"]


def test_drawn_on_is_an_error_where_no_photo_is_rotated(one_image):
    one_image.write("a.txt", "30 10")
    with pytest.raises(InputError, match="--drawn-on can't take effect"):
        one_image.points(drawn_on="stored")


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "0 0.25 0.5 0.1 0.1"), ("a.json", {"points": [{"x": 50, "y": 50}]})],
    ids=["yolo", "cclabeler"],
)
def test_fractions_are_of_the_upright_image(turned, name, content):
    turned.write(name, content)
    assert turned.points() == {"a.jpg": [[25, 100]]}
