import numpy as np
import pytest

from mmdpd import Heads, InputError
from mmdpd.formats.nwpu_text import format_line, read_ground_truth, read_predictions


def points(images):
    return {image: heads.points.tolist() for image, heads in images.items()}


@pytest.mark.parametrize("read", [read_predictions, read_ground_truth])
@pytest.mark.parametrize(
    "text",
    [
        "0301 2 1.5 2 3 4\n0302 0\n",
        "Predictions of May\r\r301 2 1.5 2 3e0 +4 \r# no heads\r302 0\r",
        "301 2 1,5 2 3 4\r\n302 0\r\n",
        "301\t2\t1.5 2 3 4\n302\t0",
        "\ufeffid;N;x;y\r\n301;2;1,5;2;3;4\r\n;;;;;\r\n302;0;;;;\r\n",
        "Predictions of 3 May\n\n301,2.0,1.5,2,3,4\n302,0,,,,",
    ],
)
def test_points_read_the_same_however_they_were_saved(folder, read, text):
    images = read(folder.write("a.txt", text))
    assert points(images) == {"301": [[1.5, 2], [3, 4]], "302": []}
    assert images["301"].radii is None


def test_ground_truth_has_radii_and_levels(folder):
    heads = read_ground_truth(folder.write("a.txt", "1 0\n2 1 10 20 4 8 1"))["2"]
    assert (heads.radii.tolist(), heads.levels.tolist()) == ([[4, 8]], [1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 0\n2 2 1 2 3", "line 2: N is 2, which takes 4 numbers"),
        ("1 1 1 2 4 8 1\n2 1 1 2", "line 2: N is 1, which takes 5 numbers"),
        ("1 2 1 2 4 8 1 3 4 4 8 1\n2 2 1 2 4 8 1\n3 0", "line 2: N is 2"),
        ("01 0\n1 0", "line 2: image 1 is on line 1 too"),
        ("1 1 inf 2", "line 1: 'inf' is not a finite number"),
        ("1 0\n\n2 1 1.5 nan", "line 3: 'nan' is not a finite number"),
        ("1 0\n2 1 1 2 # two", "line 2: '#' is not a finite number"),
        ("1 0\n2", "line 2: a line starts with an id and a whole count"),
        ("1 1 5 Ǿ", "line 1: 'Ǿ' is not a finite number"),
        ("1 0.5 1", "line 1: a line starts with an id and a whole count"),
        ("", "no images in it"),
    ],
)
def test_a_bad_line_is_refused_with_its_number(folder, text, message):
    with pytest.raises(InputError, match=message):
        read_ground_truth(folder.write("a.txt", text))


def test_a_long_line_may_be_one_record_short_unless_the_file_ends_there(folder, caplog):
    short = "1 101" + " 10 20 4 8 1" * 100
    assert len(read_ground_truth(folder.write("a.txt", f"{short}\n2 0"))["1"]) == 100
    assert "line 1: announces 101 heads and lists 100" in caplog.text
    with pytest.raises(InputError, match="line 2: N is 101"):
        read_ground_truth(folder.write("a.txt", f"2 0\n{short}"))


def test_written_lines_read_back_rounded(folder):
    rng = np.random.default_rng(0)
    names = ["7", "IMG_1", "my photo", 'a "b", c;', "cam/1.jpg"]
    images = {name: Heads(rng.uniform(0, 2000, (n, 2))) for n, name in enumerate(names)}
    path = folder.write("a.txt", "\n".join(format_line(*item) for item in images.items()))
    assert points(read_predictions(path)) == {
        n: h.points.round().tolist() for n, h in images.items()
    }
    assert format_line("3610", Heads([[1.6, 2.2]])) == "3610 1 2 2"
