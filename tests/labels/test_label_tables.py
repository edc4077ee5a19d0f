import random

import pytest

from mmdpd import InputError


@pytest.mark.parametrize(
    "text",
    [
        "10.5 20\n30 40.25",
        "10,5 20\n30 40,25",
        "10.5, 20\n30, 40.25",
        "  10.5 \t 20\r30\t\t40.25 \r",
        "\ufeffX;Y\r\n10,5;20\r\n;\r\n30;40,25;;\r\n",
        "sep=;\nx;y\n10,5;20\n30;40,25",
        'x,y\n"10,5",20\n30,"40,25"',
        "Heads, north gate\n\nY (px),X (px)\n20,10.5\n40.25,30",
        "Camera 3\nx y\n10.5 20\n30 40.25",
        "Head labels\n10.5 20\n30 40.25",
        "# y x\n2.0e+01 1.05e+01\n# the second\n4.025e+01 3.0e+01",
        "#,x,y\n1,10.5,20\n2,30,40.25",
        ",row,col,score\n0,20,10.5,0.9\n1,40.25,30,",
        "x,y\n10.5,20\nx,y\n30,40.25",
        "a.jpg,10.5,20\na.jpg,30,40.25",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(one_image, text):
    one_image.write("a.csv", text)
    assert one_image.points() == {"a.jpg": [[10.5, 20], [30, 40.25]]}


def test_random_points_survive_random_dialects(one_image):
    rng = random.Random(0)
    dialects = [
        (",", "."),
        (";", ","),
        (";", "."),
        ("\t", "."),
        ("\t", ","),
        (" ", "."),
        ("|", "."),
    ]
    for _ in range(150):
        (delimiter, mark), end = rng.choice(dialects), rng.choice(["\n", "\r\n", "\n\n"])
        points = [[x / 100, rng.randrange(9900) / 100] for x in rng.sample(range(200, 19900), 4)]
        rows = [[f"{value:g}".replace(".", mark) for value in point] for point in points]
        top = rng.choice([[], [["X", "y"]], [["Gate 4"], ["x", "y"]]])
        one_image.write("a.txt", end.join(delimiter.join(row) for row in top + rows))
        assert one_image.points() == {"a.jpg": points}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("20 30 40 70", "line 1: 4 numbers a row can be read in several ways"),
        ("x,y,w,h\n20,30,20,40", "line 1: x and y may be a box's corner or its centre"),
        ("area,count\n20,30", "line 1: no coordinates among the columns 'area, count'"),
        ("x,y,x\n1,2,3", "two columns are called 'x'"),
        ("x,y\n10,5,20,5", "line 2: 4 cells in a table of 2 columns"),
        ("x\ty\n1.234\t20", "line 2: in '1.234', the '.' may mark decimals or thousands"),
        ("x;y\n1.234;20,5", "may mark decimals or thousands"),
        ("x,y\n#DIV/0!,20", "line 2: '#DIV/0!' is not a finite number"),
        ("x,y\nnan,20", "line 2: 'nan' is not a finite number"),
        ("1,1,3S,24,10,12", "line 1: '3S' stands among the numbers"),
        ("1O,20\n30,40", "line 1: expected 2 numbers"),
        ("image,x,y\na.jpg,5,6\n,7,8", "line 3: no image is named"),
        ("A crowd at the gate.", "no coordinates"),
    ],
)
def test_a_table_in_doubt_is_refused_with_the_cause(one_image, text, message):
    one_image.write("a.csv", text)
    with pytest.raises(InputError, match=message):
        one_image.points()


def test_another_number_settles_the_decimal_mark(one_image):
    one_image.write("a.tsv", "1.234\t20\n123.456\t20")
    assert one_image.points() == {"a.jpg": [[1.234, 20], [123.456, 20]]}


@pytest.mark.parametrize(
    ("format", "centre"),
    [("points", [20, 30]), ("cxcywh", [20, 30]), ("xywh", [40, 65]), ("xyxy", [30, 50])],
)
def test_a_named_layout_settles_bare_columns(one_image, format, centre):
    one_image.write("a.txt", "20 30 40 70")
    assert one_image.points(format=format) == {"a.jpg": [centre]}


def test_one_table_labels_many_images_and_a_name_alone_is_an_empty_scene(folder):
    folder.images("0001.jpg", "0002.jpg", "my photo.png")
    folder.write("all.csv", "Image,x,y\n1,5,6\nC:\\set\\My Photo.png,7,8\n0002.jpg,,\n1,9,9")
    assert list(folder.points().values()) == [[[5, 6], [9, 9]], [], [[7, 8]]]
    assert folder.problems() == []


def test_an_image_outside_the_folder_is_not_called_missing(folder, tmp_path_factory):
    (elsewhere := tmp_path_factory.mktemp("photos") / "hall.jpg").touch()
    folder.images("bare.jpg")
    folder.write("hall.csv", f"image,x,y\n{elsewhere},7,8")
    with pytest.raises(InputError, match="lies outside the folder"):
        folder.points()


def test_a_misspelt_name_does_not_pass_for_an_empty_scene(folder):
    folder.images("gate.jpg", "hall.jpg")
    folder.write("all.csv", "image,x,y\ngate.jpg,5,6\nhal.jpg,7,8")
    with pytest.raises(InputError, match=r"line 3: no image matches 'hal\.jpg'"):
        folder.points()


@pytest.mark.parametrize(
    "header",
    [
        "étude,image,catégorie,x,y",
        "encuesta,imagen,clase,x,y",
        "调查,图像,类别,x,y",
        "n,image,type,x,y",
    ],
)
def test_the_image_and_the_class_are_found_in_any_language(one_image, header):
    one_image.write("points.csv", f"{header}\n,a.jpg,person,5,6\n,a.jpg,dog,7,8")
    assert one_image.points(classes=["person"]) == {"a.jpg": [[5, 6]]}


def test_every_bad_row_is_listed(one_image):
    one_image.write("a.csv", "x,y\n1,\n5,6\nn/a,2")
    assert [line for *_, line in one_image.problems()] == [2, 4]


def test_a_table_an_image_may_name_it_and_still_leaves_no_image_out(folder):
    folder.images("a.jpg", "b.jpg", "c.jpg")
    folder.write("a.csv", "image,x,y\na.jpg,5,6")
    folder.write("b.csv", "image,x,y")
    assert folder.problems() == [("error", "no-labels", "c.jpg", None)]
