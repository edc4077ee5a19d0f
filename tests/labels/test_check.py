import json
import shutil

import pytest
from PIL import Image

from mmdpd.cli import main


@pytest.fixture
def check(folder, capsys):
    def run(*options):
        code = main(["check", str(folder.root), *map(str, options)])
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in options else out + err

    return run


def test_a_clean_folder_gets_its_figures(folder, check):
    folder.images("a.jpg", "b.jpg")
    folder.write("a.csv", "cx,cy,w,h\n30,50,4,9\n60,50,10,10")
    folder.write("b.csv", "")
    code, report = check("--json")
    assert (code, report["images"], report["heads"], report["problems"]) == (0, 2, 2, [])
    assert report["ranges"]["head_size_px"] == {"min": 6, "median": 8, "max": 10}
    assert report["ranges"]["heads_per_megapixel"] == {"min": 0, "median": 50, "max": 100}
    assert "images    2 (1 empty)" in check()[1]


def test_every_problem_is_listed_with_its_file_and_line(folder, check):
    labels = {
        "train/a": "5 6\nfive 6\n7 8\n9",
        "train/cut": "",
        "train/fractions": "0.5 0.5",
        "train/swapped": "5 6\n20 150",
        "val/text": "",
    }
    for name, text in labels.items():
        folder.images(f"{name}.jpg")
        folder.write(f"{name}.txt", text)
    folder.write("train/cut.jpg", (folder.root / "train/cut.jpg").read_bytes()[:-40])
    folder.write("val/text.jpg", "no image")
    shutil.copy(folder.root / "train/a.jpg", folder.root / "val/copy.jpg")
    folder.write("val/gone.txt", "5 6")
    code, report = check("--json")
    assert code == 1
    assert [(p["file"].rpartition("/")[2], p["line"], p["kind"]) for p in report["problems"]] == [
        ("a.txt", 2, "unreadable"),
        ("a.txt", 4, "unreadable"),
        ("cut.jpg", None, "bad-image"),
        ("fractions.txt", 1, "normalised"),
        ("swapped.txt", 2, "swapped"),
        ("copy.jpg", None, "no-labels"),
        ("copy.jpg", None, "two-splits"),
        ("gone.txt", None, "no-image"),
        ("text.jpg", None, "bad-image"),
    ]


def test_warnings_alone_exit_with_0(one_image, check):
    one_image.write("a.csv", "x,y,class\n5,6,head\n7,8,bag")
    code, text = check("--classes", "head")
    assert code == 0
    assert "a.csv, line 3: 1 of class 'bag' left out" in text


def test_a_folder_without_labels_is_still_reported(one_image, check):
    code, report = check("--json")
    assert (code, report["images"], report["heads"], len(report["problems"])) == (1, 1, 0, 1)


def test_pictures_mirror_the_folder_and_stay_out_of_it(folder, check, tmp_path):
    folder.images("cam1/a.jpg", "cam2/a.png")
    folder.write("all.csv", "cam1/a.jpg,50,60\ncam2/a.png,70,80")
    assert check("--draw", tmp_path / "look")[0] == 0
    for name in ("cam1/a.jpg", "cam2/a.png.jpg"):
        with Image.open(tmp_path / "look" / name) as picture:
            assert picture.width == 4 * picture.height
    code, text = check("--draw", folder.root)
    assert code == 1
    assert "would count as images" in text
