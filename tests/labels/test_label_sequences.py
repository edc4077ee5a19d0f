import pytest

from mmdpd import InputError


def mot(*frames):
    """A head a frame, whose x is ten times the frame's number, plus 5."""
    return "\n".join(f"{n},1,{10 * n},20,10,12,1,1,1" for n in frames)


def tracks(*frames, size=""):
    points = "".join(f'<points frame="{n}" points="{10 * n + 5},26"/>' for n in frames)
    meta = f"<meta><job><size>{size}</size></job></meta>"
    return f'<annotations>{meta}<track label="head">{points}</track></annotations>'


def frames_of(folder, *below, **options):
    return [(points[0][0] - 5) / 10 for points in folder.points(*below, **options).values()]


@pytest.mark.parametrize(
    ("images", "labels", "expected"),
    [
        ("000001 000002", mot(1, 2), [1, 2]),
        ("frame_000000 frame_000001", mot(1, 2), [1, 2]),
        ("frame_000000 frame_000002", mot(1, 2, 3, 4), [1, 3]),
        ("0 1", mot(0, 1), [0, 1]),
        ("0002_cam1 0004_cam1", mot(1, 2, 3, 4), [2, 4]),
        ("IMG_701 IMG_702", mot(1, 2), [1, 2]),
        ("door hall", mot(1, 2), [1, 2]),
        ("0 1", tracks(0, 1), [0, 1]),
        ("out001 out002", tracks(0, 1, size=2), [0, 1]),
        ("frame_000000 frame_000005", tracks(0, 5, size=2), [0, 5]),
        ("shot_3 shot_4", "frame,x,y\n3,35,26\n4,45,26", [3, 4]),
    ],
    ids=lambda value: str(value)[:14],
)
def test_each_frame_finds_its_image(folder, images, labels, expected):
    folder.images(*(f"img1/{name}.jpg" for name in images.split()))
    folder.write("annotations.xml" if labels.startswith("<") else "gt/gt.txt", labels)
    assert frames_of(folder) == frames_of(folder, "img1") == expected
    assert folder.problems() == []


def test_a_numbering_that_may_be_off_by_one_is_refused(folder):
    folder.images("1.jpg", "2.jpg")
    folder.write("annotations.xml", tracks(0, 1, 2, size=9))
    with pytest.raises(InputError, match="may be frame 0 or frame 1"):
        folder.points()
    folder.images("0.jpg")
    assert frames_of(folder) == [0, 1, 2]


def test_each_sequence_keeps_its_own_truth_and_no_detections(folder):
    folder.images("a/img1/1.jpg", "a/img1/2.jpg", "b/img1/1.jpg", "b/img1/2.jpg")
    folder.write("a/gt/gt.txt", mot(1, 2))
    folder.write("b/gt/gt.txt", "1,1,70,20,10,12,1,1,1")
    folder.write("b/det/det.txt", "2,-1,90,20,10,12,0.9,-1,-1,-1")
    assert frames_of(folder, unlabelled="skip") == [1, 2, 7]
    assert folder.problems(images="b/img1") == [("error", "no-labels", "2.jpg", None)]


def test_mot_classes_go_by_their_listed_names(folder):
    folder.images("img1/1.jpg")
    folder.write("gt/gt.txt", "1,1,10,20,10,12,1,1,1\n1,2,20,20,10,12,1,2,1")
    folder.write("gt/labels.txt", "bag\nhead")
    assert frames_of(folder, classes=["head"]) == [2]
