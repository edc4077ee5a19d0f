import pytest

from mmdpd import InputError


@pytest.mark.parametrize(
    ("image", "label"),
    [
        ("{}/1.jpg", "{}/1.txt"),
        ("{}/1.JPG", "{}/1.jpg.txt"),
        ("{}/images/1.jpg", "{}/labels/1.txt"),
        ("images/{}/1.jpg", "labels/{}/1.txt"),
        ("{}_data/images/IMG_1.jpg", "{}_data/ground-truth/GT_IMG_1.txt"),
        ("{}/JPEGImages/1.png", "{}/Annotations/1_gt.txt"),
        ("{}/images/a_jpg.rf.0c.jpg", "{}/labels/a_jpg.rf.0c.txt"),
    ],
)
def test_namesakes_keep_their_own_labels_from_the_top_or_the_image_folder(folder, image, label):
    train, val = image.format("train"), image.format("val")
    folder.images(train, val)
    folder.write(label.format("train"), "5 6")
    folder.write(label.format("val"), "7 8")
    folder.write("README.txt", "Exported on 3 May\n12 images")
    assert folder.points() == {train: [[5, 6]], val: [[7, 8]]}
    assert folder.problems() == []
    assert folder.points(val.rpartition("/")[0]) == {val: [[7, 8]]}
    assert folder.points(images=val.rpartition("/")[0]) == {val: [[7, 8]]}


def test_folders_of_any_name_pair_within_their_split(folder):
    folder.images("a/shots/1.jpg", "b/shots/1.jpg")
    folder.write("a/dots/1.txt", "5 6")
    folder.write("b/dots/1.txt", "7 8")
    assert list(folder.points().values()) == [[[5, 6]], [[7, 8]]]


def test_a_label_file_named_after_a_split_labels_that_split(folder):
    folder.images("train2017/1.jpg", "val2017/1.jpg")
    folder.write("annotations/heads_train2017.csv", "1.jpg,5,6")
    folder.write("annotations/heads_val2017.csv", "1.jpg,7,8")
    assert list(folder.points().values()) == [[[5, 6]], [[7, 8]]]
    assert folder.points("val2017") == {"val2017/1.jpg": [[7, 8]]}


def test_an_image_never_gets_the_labels_of_another_split(folder):
    folder.images("train/1.jpg", "val/2.jpg")
    folder.write("train/1.txt", "5 6")
    folder.write("train/2.txt", "7 8")
    expected = [("error", "no-image", "2.txt", None), ("error", "no-labels", "2.jpg", None)]
    assert folder.problems() == expected


def test_a_name_that_fits_two_images_is_refused(folder):
    folder.images("cam1/a.jpg", "cam2/a.jpg")
    folder.write("all.csv", "a.jpg,5,6")
    with pytest.raises(InputError, match=r"fits both .*cam1.* and .*cam2"):
        folder.points()


def test_images_come_in_natural_order(folder):
    folder.images("10.jpg", "9.jpg")
    folder.write("all.csv", "10.jpg,5,6\n9.jpg,5,6")
    assert list(folder.points()) == ["9.jpg", "10.jpg"]


def test_two_sets_of_labels_need_a_choice(one_image):
    one_image.write("a.txt", "5 6")
    one_image.write("a.json", {"points": [[7, 8]]})
    with pytest.raises(InputError, match="choose with --labels or --format"):
        one_image.points()
    assert one_image.points(format="nwpu") == {"a.jpg": [[7, 8]]}
    assert one_image.points(labels="a.txt") == {"a.jpg": [[5, 6]]}


def test_a_missing_label_file_is_an_error(folder):
    folder.images("a.jpg", "b.jpg")
    folder.write("a.txt", "5 6")
    with pytest.raises(InputError, match=r"b\.jpg: has no labels"):
        folder.points()


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        ("images", "ground_truth_txt"),
        ("images", "yolo labels"),
        ("img", "labelTxt"),
        ("val_images", "val_labels"),
        ("gate", "gate-gt"),
    ],
)
def test_labels_are_found_in_a_sibling_folder_and_not_in_anothers(folder, images, labels):
    folder.images(f"{images}/a.jpg")
    folder.write(f"{labels}/a.txt", "5 6")
    if images in ("val_images", "gate"):
        folder.write("train_labels/a.txt", "7 8")
    assert folder.points(images) == {f"{images}/a.jpg": [[5, 6]]}
    assert folder.problems(images=images) == []


def test_a_chosen_split_does_not_fill_its_gaps_from_another(folder):
    folder.images("images/val/1.jpg", "images/val/2.jpg", "images/train/2.jpg")
    folder.write("labels/val/1.txt", "5 6")
    folder.write("labels/train/2.txt", "7 8")
    assert folder.problems(images="images/val") == [("error", "no-labels", "2.jpg", None)]


def test_nearer_labels_do_not_win_over_corrected_ones_unasked(folder):
    folder.images("day/a.jpg")
    folder.write("day/a.txt", "5 6")
    folder.write("corrected/a.txt", "7 8")
    assert folder.problems() == [("error", "labelled-twice", "a.txt", None)]
    assert folder.points(labels="corrected") == {"day/a.jpg": [[7, 8]]}


@pytest.mark.parametrize(
    ("options", "message"),
    [({"images": "none"}, "no such folder"), ({"labels": "none"}, "no such file or folder")],
)
def test_a_wrong_path_is_named(one_image, options, message):
    with pytest.raises(InputError, match=f"none: {message}"):
        one_image.points(**options)


@pytest.fixture
def two_classes(one_image):
    one_image.write("a.csv", "x,y,class\n5,6,head\n7,8,Head\n9,9,bag")
    return one_image


def test_several_classes_need_a_choice(two_classes):
    with pytest.raises(InputError, match=r"a\.csv, line 4: is 'bag' a head.*--classes 'head'"):
        two_classes.points()


def test_classes_that_are_left_out_are_counted_in_a_warning(two_classes, caplog):
    assert two_classes.points(classes=["HEAD"]) == {"a.jpg": [[5, 6], [7, 8]]}
    assert "1 of class 'bag' left out" in caplog.text


def test_a_star_takes_every_class(two_classes):
    assert len(two_classes.heads(classes=["*"])) == 3


@pytest.mark.parametrize("classes", [["face"], ["head", "face"]])
def test_a_class_that_no_label_has_is_refused(two_classes, classes):
    with pytest.raises(InputError, match="no label has the class 'face'"):
        two_classes.points(classes=classes)


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("labels/classes.txt", "bag\nhead\n"),
        ("labels/labels.txt", "bag\nhead\n"),
        ("data.yaml", "names: [bag, head]"),
        ("data.yaml", "names:\n  0: bag\n  1: head"),
    ],
)
def test_yolo_classes_go_by_their_listed_names(folder, name, names):
    folder.images("images/a.jpg")
    folder.write("labels/a.txt", "0 0.1 0.1 0.1 0.1\n1 0.5 0.5 0.1 0.1")
    folder.write(name, names)
    assert folder.points(classes=["head"]) == {"images/a.jpg": [[100, 50]]}
