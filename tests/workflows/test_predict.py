"""`mmdpd predict`, with a stand-in network that finds white dots."""

import csv
import json
import os
import resource
import shlex
import signal
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scenes import dot_finder, dots, write_video

from mmdpd import InputError, Locator
from mmdpd.formats.images import read_image
from mmdpd.formats.labels import read_folder
from mmdpd.formats.nwpu_text import read_predictions
from mmdpd.formats.video import read_video
from mmdpd.pipeline.pipeline import Pipeline
from mmdpd.visualization.pictures import TEAL
from mmdpd.workflows.outputs import WRITERS

POINTS = [[20, 10], [60, 30], [100, 50]]


@pytest.fixture(autouse=True)
def stand_in(monkeypatch):
    def start(locator, model=None, min_score=None, **_):
        locator.pipeline, locator.forward = Pipeline(min_score=min_score or 0), dot_finder
        locator.name, locator.path = "dots", Path(model or __file__)

    monkeypatch.setattr(Locator, "__init__", start)


@pytest.fixture
def network(monkeypatch):
    """Counts the calls, runs `before[n]` ahead of the nth, and gives each head a size."""
    state, locate = SimpleNamespace(calls=0, before={}), Locator.__call__

    def watched(locator, *arguments):
        state.calls += 1
        state.before.get(state.calls, lambda: None)()
        heads = locate(locator, *arguments)
        return replace(heads, sizes=np.tile([8, 30.0], (len(heads), 1)))

    monkeypatch.setattr(Locator, "__call__", watched)
    return state


def interrupt():
    raise KeyboardInterrupt


def scene(count):
    return dots(POINTS[:count], (128, 64))


def photo(path, count):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(scene(count)).save(path, "PNG")


def records(folder="predictions"):
    lines = Path(folder, "predictions.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def table(path):
    return list(csv.reader(Path(path).read_text("utf-8-sig").splitlines()))


def test_a_folder_gives_a_count_and_a_line_an_image(mmdpd):
    photo("in/10.PNG", 3)
    photo("in/2 群衆.png", 0)
    Path("in/notes.txt").write_text("not an image")
    Path("in/._10.PNG").write_text("a Mac's resource fork")

    outcome = mmdpd("predict", "in", "in/10.PNG", "in/notes.txt")

    assert (outcome.code, outcome.out) == (0, "0\tin/2 群衆.png\n3\tin/10.PNG\n")
    expected = dict(version=1, image="in/10.PNG", width=128, height=64, count=3, points=POINTS)
    assert records()[1].items() >= dict(expected, scores=[1] * 3, regions=[]).items()
    assert outcome.err.splitlines()[-2:] == [
        "Passed over, as hidden or earlier results: in/._10.PNG.",
        "Passed over, as neither image nor video: in/notes.txt.",
    ]


def test_points_are_in_the_upright_image(mmdpd):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(scene(1))).save("a.png", exif=exif)
    mmdpd("predict", "a.png")
    assert (records()[0]["width"], records()[0]["points"]) == (128, [[20, 10]])


def test_bad_files_are_named_and_the_rest_is_done(mmdpd):
    photo("a.png", 1)
    photo("z.png", 2)
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:90])
    Path("junk.mp4").write_text("junk")

    outcome = mmdpd("predict", "a.png", "cut.png", "junk.mp4", "absent.jpg", "z.png")

    assert (outcome.code, outcome.out) == (1, "1\ta.png\n2\tz.png\n")
    assert all(name in outcome.err for name in ("cut.png", "junk.mp4", "absent.jpg"))
    assert [record["image"] for record in records()] == ["a.png", "z.png"]


def test_a_mistyped_path_leaves_nothing_in_the_way_of_the_next_try(mmdpd):
    outcome = mmdpd("predict", "phtoo.png", "--out", "results")
    assert outcome.code == 1 and "phtoo.png: no such file" in outcome.err
    assert not Path("results").exists()


def test_files_of_one_name_keep_their_own_results(mmdpd):
    for count, path in enumerate(["a/1.png", "b/1.png", "b/1.tif"], 1):
        photo(path, count)
    mmdpd("predict", "a", "b", "--pictures", "--maps", "--nwpu", "--labelme")
    counts = {name: len(h) for name, h in read_predictions(Path("predictions/nwpu.txt")).items()}
    assert counts == {"a/1": 1, "b/1.png": 2, "b/1.tif": 3}
    made = {
        kind: list(Path("predictions", kind).rglob("[!.]*.*"))
        for kind in ("pictures", "maps", "labelme")
    }
    assert [len(files) for files in made.values()] == [3, 6, 3]


def test_earlier_results_are_neither_overwritten_nor_taken_for_input(mmdpd):
    photo("a.png", 1)
    mmdpd("predict", ".", "--pictures", "--plot")
    photo("a.png", 2)

    assert mmdpd("predict", ".").out == "2\ta.png\n"
    refused = mmdpd("predict", ".", "--out", "predictions")

    assert refused.code == 1 and "--overwrite" in refused.err
    assert (records()[0]["count"], records("predictions-2")[0]["count"]) == (1, 2)
    assert mmdpd("predict", ".", "--out", "predictions", "--overwrite").code == 0
    assert records()[0]["count"] == 2


def test_inputs_are_never_overwritten_nor_mistaken_for_results(mmdpd):
    photo("pictures/a.jpg", 1)
    Path("pictures/a.csv").write_text("x,y\n20,10\n")
    Path("pictures/code.ts").write_text("let a = 1")
    before = Path("pictures/a.jpg").read_bytes()

    for _ in range(2):
        assert mmdpd("predict", ".", "--out", ".", "--overwrite")[:2] == (0, "1\tpictures/a.jpg\n")
    refusals = [
        mmdpd("predict", "pictures", "--out", ".", "--pictures", "--overwrite"),
        mmdpd("evaluate", "pictures", "--show-dir", "pictures"),
    ]

    assert all("holds the input" in outcome.err for outcome in refusals)
    assert Path("pictures/a.jpg").read_bytes() == before


def files(folder):
    paths = Path(folder).rglob("[!.]*.*")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.mark.slow
@pytest.mark.parametrize("done", [0, 1, 2])
def test_a_resumed_run_ends_with_every_output_of_an_unbroken_one(mmdpd, network, done):
    photo("in/a.png", 1)
    write_video(Path("in/b.mp4"), [scene(n) for n in (1, 2, 3)])
    photo("in/c.png", 2)
    command = ["predict", "in", "--stride", 2]
    outputs = [f"--{name}" for name in WRITERS]
    unbroken = mmdpd(*command, *outputs, "--out", "whole")
    network.calls, network.before[done + 1] = 0, interrupt

    stopped = mmdpd(*command, *outputs, "--out", "my results", "--overwrite")
    assert (stopped.code, len(records("my results"))) == (130, done)
    assert "--overwrite" not in stopped.err
    advice = shlex.split(stopped.err.rpartition(" with ")[2])
    resumed = mmdpd(*command, "--overwrite", *advice)

    assert (resumed.code, resumed.out, network.calls) == (0, unbroken.out, 5)
    assert files("my results") == files("whole")


def test_resuming_mends_a_killed_run_redoes_what_changed_and_spares_corrections(mmdpd, network):
    for name in "abc":
        photo(f"in/{name}.png", 1)
    mmdpd("predict", "in", "--labelme")
    journal = Path("predictions/predictions.jsonl")
    journal.write_bytes(journal.read_bytes()[:-20])
    Path("predictions/labelme/b.json").write_text("corrected")
    photo("in/a.png", 3)

    assert mmdpd("predict", "in", "--resume", "--csv").code == 0

    assert [(r["image"][3], r["count"]) for r in records()] == [("a", 3), ("b", 1), ("c", 1)]
    assert [row[3] for row in table("predictions/counts.csv")] == ["count", "3", "1", "1"]
    assert (network.calls, Path("predictions/labelme/b.json").read_text()) == (5, "corrected")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (["a.mp4", "--model", "b.png"], "--model"),
        (["a.mp4", "--min-score", 0.9], "--min-score"),
        (["a.mp4", "--fast"], "--fast"),
        (["a.mp4", "--stride", 2], "--stride"),
        (["a.mp4", "--region", "0,0 9,0 9,9"], "--region"),
        (["b.png"], "a.mp4, which is not among"),
    ],
)
def test_a_run_is_not_resumed_with_other_settings(mmdpd, change, named):
    write_video(Path("a.mp4"), [scene(1)])
    photo("b.png", 1)
    mmdpd("predict", "a.mp4", "--csv")
    before = files("predictions")
    outcome = mmdpd("predict", *change, "--resume")
    assert (outcome.code, named in outcome.err, files("predictions")) == (1, True, before)


def test_sigterm_stops_a_run_as_ctrl_c_does(mmdpd, network):
    photo("a.png", 1)
    photo("b.png", 2)
    network.before[2] = lambda: signal.raise_signal(signal.SIGTERM)
    outcome = mmdpd("predict", ".")
    assert (outcome.code, "--resume" in outcome.err, len(records())) == (143, True, 1)
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_two_runs_at_once_never_share_a_folder(mmdpd, network):
    photo("a.png", 1)
    photo("b.png", 2)
    others = []
    variants = [["--out", "predictions"], ["--overwrite"], ["--resume"], []]
    network.before[1] = lambda: others.extend(mmdpd("predict", "b.png", *v) for v in variants)

    mmdpd("predict", "a.png")

    assert [(other.code, "another run" in other.err) for other in others] == [
        *[(1, True)] * 3,
        (0, False),
    ]
    assert [[r["count"] for r in records(f)] for f in ("predictions", "predictions-2")] == [
        [1],
        [2],
    ]


@pytest.mark.parametrize(
    ("options", "full"), [([], "predictions.jsonl"), (["--pictures"], "pictures/0.jpg")]
)
def test_a_full_disk_is_named_and_leaves_whole_lines(mmdpd, options, full):
    for number in range(5):
        photo(f"in/{number}.png", 3)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        outcome = mmdpd("predict", "in", *options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert outcome.code == 1 and f"predictions/{full}: File too large" in outcome.err
    assert len(records()) == len(outcome.out.splitlines()) < 5
    assert (mmdpd("predict", "in", "--resume").code, len(records())) == (0, 5)


def test_regions_limit_the_count_and_are_recorded(mmdpd):
    photo("a.png", 3)
    right, middle = "40,0 128,0 128,64 40,64", "50,20 70,20 60,40"
    regions = [f"--region={region}" for region in (right, middle)]
    assert mmdpd("predict", "a.png", *regions).out == "2\ta.png\n"
    (record,) = records()
    assert (record["points"], record["region_counts"]) == (POINTS[1:], [2, 1])
    assert record["regions"][1] == [[50, 20], [70, 20], [60, 40]]
    digest = sha256(Path(__file__).read_bytes()).hexdigest()
    assert record["model"] == dict(name="dots", sha256=digest, min_score=0, fast=False)
    assert mmdpd("predict", "a.png", "--region", "0,0 30,0 20,30", regions[1]).out[0] == "2"
    assert mmdpd("predict", "a.png", "--region", "0,0 5,5 9,9").code == 2


def test_a_region_off_the_image_is_an_error_that_is_not_in_the_next_trys_way(mmdpd):
    photo("a.png", 3)
    command = ["predict", "a.png", "--out", "results", "--csv", "--region"]
    around_a_corner = [(120, -20), (200, -20), (200, 60)]
    outcome = mmdpd(*command, str(around_a_corner))
    assert (outcome.code, outcome.out, "outside its 128×64" in outcome.err) == (1, "", True)
    assert mmdpd(*command, "-900,-9 900,-9 0,900")[:2] == (0, "3\ta.png\n")
    with pytest.raises(InputError, match="outside"):
        Locator()("a.png", around_a_corner)


def test_a_picture_is_marked_where_the_head_is(mmdpd):
    photo("a.png", 1)
    mmdpd("predict", "a.png", "--pictures", "--maps")
    picture = read_image(Path("predictions/pictures/a.jpg"))
    assert picture[104, 204].tolist() == pytest.approx(TEAL, abs=12)  # Enlarged ten times.
    confidence = read_image(Path("predictions/maps/a.confidence.png")).sum(2)
    assert confidence[10, 20] > 600 > 10 > confidence[40, 20]


def test_a_video_gives_frames_times_a_marked_video_and_a_plot(mmdpd):
    write_video(Path("clip.MP4"), [scene(n % 4) for n in range(7)])

    outcome = mmdpd("predict", "clip.MP4", "--stride", "3", "--pictures", "--plot", "--csv")

    assert outcome.out == "0\tclip.MP4\t0\n3\tclip.MP4\t3\n2\tclip.MP4\t6\n"
    assert [(r["frame"], r["time"], len(r["points"])) for r in records()] == [
        (0, 0, 0),
        (3, 0.3, 3),
        (6, 0.6, 2),
    ]
    marked = read_video(Path("predictions/pictures/clip.mp4"))
    assert [time for _, time, _ in marked] == pytest.approx([0, 0.3, 0.6])
    assert table("predictions/counts.csv")[2] == ["clip.MP4", "3", "0.3", "3"]
    assert read_image(Path("predictions/counts.png")).std() > 0


def test_names_stay_text(mmdpd):
    odd = ["=1+1.png", "line\nbreak.png", os.fsdecode(b"\xff.png")]
    for name in odd:
        photo(name, 1)
    for name in (r"$\frac$.mp4", "other.mp4"):
        write_video(Path(name), [scene(1)])

    outcome = mmdpd("predict", ".", "--csv", "--plot")

    assert outcome.code == 0 and len(outcome.out.splitlines()) == 5
    assert set(odd) < {record["image"] for record in records()}
    assert ["./=1+1.png", "", "", "20.0", "10.0", "1.0", "", ""] in table("predictions/points.csv")


@pytest.mark.parametrize("kind", ["labelme", "coco"])
def test_predictions_read_back_as_labels(mmdpd, kind):
    photo("photos/a.png", 2)
    photo("photos/more/a.png", 0)
    write_video(Path("clip.mp4"), [scene(1), scene(3)])
    mmdpd("predict", "photos", f"--{kind}", "--out", "from_photos")
    mmdpd("predict", "clip.mp4", f"--{kind}", "--out", "from_video")

    photos = read_folder(Path("photos"), labels=str(Path("from_photos", kind).absolute()))
    frames = read_folder(Path("from_video", kind))

    assert [image.heads.points.tolist() for image in photos] == [POINTS[:2], []]
    assert [len(frame.heads) for frame in frames] == [1, 3]


@pytest.mark.parametrize("kind", ["labelme", "coco"])
def test_sizes_are_recorded_and_read_back_as_boxes(mmdpd, network, kind):
    photo("photos/a.png", 2)  # The first head's box reaches over the edge.
    mmdpd("predict", "photos", f"--{kind}", "--csv")
    (image,) = read_folder(Path("photos"), labels=str(Path("predictions", kind).absolute()))
    assert image.heads.points.tolist() == POINTS[:2]
    assert image.heads.sizes.tolist() == records()[0]["sizes"] == [[8, 30]] * 2
    assert table("predictions/points.csv")[1][-2:] == ["8.0", "30.0"]


def test_evaluate_scores_a_folder(mmdpd):
    photo("set/a.png", 2)
    Path("set/a.csv").write_text("x,y\n20,16\n100,50\n")
    near, far = (
        json.loads(mmdpd("evaluate", "set", "--json", *more).out)
        for more in (["--show-dir", "seen"], ["--radius", "5"])
    )
    assert (near["radius"], near["tp"], near["fp"], near["fn"], far["tp"]) == (8, 1, 1, 1, 0)
    assert Path("seen/a.png.jpg").exists()
