"""`mmdpd watch` and `mmdpd.watch` on recordings."""

import json
import os
import re
import shlex
import signal
import time
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from PIL import Image
from scenes import dots, write_video
from walkers import CAMERA, SIZE, DotLocator, counts, events, scene

from mmdpd import watch

START = "2026-03-02T07:59:50+05:30"


def test_a_clip_gives_counts_events_and_tracks(watching, clip):
    done = watching(clip, "--start", START)

    rows = counts("out")
    assert done.code == 0
    assert [row["count"] for row in rows] == ["2"] * 81 + ["1"] * 19
    assert rows[50] == dict(
        frame="50",
        time="10.000",
        clock="2026-03-02T08:00:00.000+05:30",
        count="2",
        east="2",
        last_id="2",
    )
    assert [(e["kind"], e["name"], e.get("direction")) for e in events("out")] == [
        ("crossing", "gate", "in"),
        ("alert", "east", None),
        ("crossing", "gate", "out"),
        ("clear", "east", None),
    ]
    assert [e["time"] for e in events("out")] == pytest.approx([4.3, 6.1, 12.3, 14.1], abs=0.25)
    assert list(map(json.loads, done.out.splitlines())) == events("out", "alert", "clear")
    tracks = np.loadtxt("out/tracks.txt", delimiter=",")
    assert tracks.shape == (181, 10)
    assert tracks[0] == pytest.approx([1, 1, 126, 16, 8, 8, 0.9, -1, -1, -1], abs=0.3)
    assert "Frames counted: 100. In view: 1.8 on average, and 2 at most." in done.err
    assert "no new frames" in watching(clip, "--start", START).err


def test_python_gives_the_same_and_converts_to_supervision(watching, clip):
    watching(clip)

    frames = list(watch(clip, "camera.yaml", DotLocator()))

    assert [str(frame.zones["east"]) for frame in frames] == [row["east"] for row in counts("out")]
    assert [event for frame in frames for event in frame.events] == events("out")
    frame = frames[40]
    assert all(frame.pixels[y, x].min() > 200 for x, y in frame.heads.points.astype(int))
    supervision = pytest.importorskip("supervision")
    detections = frame.to_supervision()
    centres = detections.get_anchors_coordinates(supervision.Position.CENTER)
    assert centres == pytest.approx(frame.heads.points)
    assert detections.tracker_id.tolist() == frame.ids.tolist()


@pytest.mark.parametrize("seconds", [4.2, 5.4, 13])
def test_a_run_that_goes_on_equals_one_that_never_stopped(watching, clip, seconds):
    watching(clip, "--out", "whole", "--start", START)

    watching(clip, "--duration", seconds, "--start", START)
    assert len(counts("out")) == round(5 * seconds)
    # What a kill leaves: lines of a frame that has no row, and half a row.
    with Path("out/tracks.txt").open("a") as tracks, Path("out/events.jsonl").open("a") as lines:
        tracks.write("99,9,1,1,8,8,0.9,-1,-1,-1\n99,")
        lines.write('{"kind": "alert", "name": "east", "frame": 98}\n{"ki')
    with Path("out/counts.csv").open("a") as table:
        table.write("98,19.")
    assert watching(clip).code == watching(clip).code == 0

    for name in ("events.jsonl", "tracks.txt", "counts.csv"):
        assert Path("out", name).read_text() == Path("whole", name).read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_every_frame_that_was_seen(watching, clip, monkeypatch, number):
    calls, locate = count(1), DotLocator.locate

    def interrupted(self, image):
        if next(calls) == 20:
            os.kill(os.getpid(), number)
        return locate(self, image)

    monkeypatch.setattr(DotLocator, "locate", interrupted)
    assert watching(clip).code == 128 + number
    assert len(counts("out")) == 20


def test_a_folder_is_not_mixed_with_other_counts(watching, mmdpd, clip):
    watching(clip, "--duration", 1, "--start", START)
    Path("other.mp4").write_bytes(clip.read_bytes())
    write_video(Path("square.mp4"), [np.zeros((64, 64, 3), np.uint8)] * 3)
    Path("moved.yaml").write_text(CAMERA.replace("[160, 0]]", "[100, 0]]"))
    before = {path: path.read_bytes() for path in Path("out").glob("[!.]*")}

    for name, arguments in {
        "source": ["other.mp4"],
        "--camera": [clip, "--camera", "moved.yaml"],
        "--model": [clip, "--model", "large"],
        "--start": [clip, "--start", "2026-01-01 10:00"],
        "--fps": [clip, "--fps", 9],
    }.items():
        done = watching(*arguments)
        assert done.code == 1 and f"out: has counts from another {name}." in done.err
    assert "from another source" in mmdpd("watch", "square.mp4", "--out", "out").err
    with FileLock("out/.lock"):
        assert "another `watch`" in watching(clip).err
    assert before == {path: path.read_bytes() for path in before}

    Path("camera.yaml").write_text(CAMERA.replace("capacity: 1", "capacity: 2"))
    assert watching(clip)[:2] == (0, "")


def test_files_of_others_are_not_replaced(watching, clip):
    Path("out").mkdir()
    Path("out/counts.csv").write_text("mine")
    assert "counts.csv: is there already" in watching(clip).err
    assert "holds the source" in watching(clip, "--out", clip.parent).err
    assert Path("out/counts.csv").read_text() == "mine"


def test_a_preview_needs_no_model_and_leaves_its_folder_for_the_run(watching, mmdpd, clip):
    assert mmdpd("watch", clip, "--preview").out == "watch/frame.jpg\n"
    done = mmdpd("watch", clip, "--preview", "--camera", "camera.yaml", "--model", "missing")
    assert done.out == "watch/preview.jpg\n"
    assert Image.open("watch/frame.jpg").size == SIZE
    red, green, blue = Image.open("watch/preview.jpg").getpixel((680, 384))  # The arrow, eastwards.
    assert min(red, green) > 180 and blue < 80

    for folder in ("watch", "watch-2"):
        mmdpd("watch", clip, "--duration", 1)
        assert len(counts(folder)) == 5


def test_a_folder_of_frames_with_some_damaged_and_one_larger(watching):
    Path("frames").mkdir()
    for n in range(30):
        Image.fromarray(scene(n / 2)).resize((320, 192) if n == 5 else SIZE).save(f"frames/{n}.png")
    for n in range(10, 22):
        Path(f"frames/{n}.png").write_bytes(b"")

    done = watching("frames", "--fps", 2)

    assert done.code == 0 and "frames/10.png" in done.err
    assert [row["count"] for row in counts("out")] == ["2"] * 18
    assert [(gap["time"], gap["seconds"]) for gap in events("out", "gap")] == [(4.5, 6.5)]
    assert "1 frame a second" in watching("frames", "--out", "slow", "--stride", 4).err
    assert [row["time"] for row in counts("slow")[:2]] == ["0.000", "4.000"]


def test_frames_before_a_change_of_proportions_are_kept(watching):
    Path("frames").mkdir()
    for n, size in enumerate([SIZE, SIZE, SIZE, (96, 96)]):
        Image.fromarray(dots([(40, 40)], size)).save(f"frames/{n}.png")

    done = watching("frames")

    assert done.code == 1 and "changed from 160×96 to 96×96" in done.err
    assert [row["count"] for row in counts("out")] == ["1"] * 3


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["missing.mp4"], 1, "missing.mp4: no such file"),
        (["/dev/no-such-camera"], 1, "plugged in"),
        (["x.mp4", "--start", "noon"], 2, "a date and a time"),
        (["x.mp4", "--duration", "nan"], 2, "not a number above 0"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(watching, arguments, code, cause):
    done = watching(*arguments)
    assert done.code == code and cause in done.err and not Path("out").exists()


def test_local_time_follows_summer_time(clip, monkeypatch, request):
    request.addfinalizer(time.tzset)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        start = datetime(2026, 3, 29, 1, 59, 59)
        frames = list(watch(clip, locator=DotLocator(), start=start, stride=5, duration=2))
    assert [f"{frame.clock:%T%z}" for frame in frames] == ["01:59:59+0100", "03:00:00+0200"]


@pytest.mark.slow
def test_with_the_default_model(mmdpd, clip):
    assert mmdpd("watch", clip, "--duration", 0.4).code == mmdpd("report", "watch").code == 0
    assert [row["frame"] for row in counts("watch")] == ["0", "1"]


def test_the_walkthrough(watching, mmdpd, clip, monkeypatch, capsys):
    monkeypatch.setattr("mmdpd.workflows.watch.watcher.Locator", DotLocator)
    page = (Path(__file__).parents[2] / "docs/watch.md").read_text()
    blocks = re.findall("```(yaml|sh|python)\n(.*?)```", page, re.DOTALL)
    Path("platform.mp4").write_bytes(clip.read_bytes())

    for language, code in blocks:
        if language == "yaml":
            Path("camera.yaml").write_text(code)
        elif language == "python":
            exec(code, {})
        else:
            assert not any(mmdpd(*shlex.split(line)[1:]).code for line in code.splitlines())

    assert len(capsys.readouterr().out.splitlines()) == len(counts("monday")) == 100
    assert [event["direction"] for event in events("monday")] == ["in", "out"]
    assert "<h1>Platform 2</h1>" in Path("monday/report.html").read_text()


def time_lapse(heads):
    """Six seconds at 10 frames a second, in which nobody is near where they were before."""
    places = np.random.default_rng(0).uniform(8, np.subtract(SIZE, 8), (60, heads, 2))
    return write_video(Path("lapse.mp4"), [dots(each, SIZE, 4) for each in places], rate=10)


def test_a_time_lapse_is_refused_and_counted_right_at_its_true_rate(watching):
    as_played = watching(time_lapse(3))
    at_true_rate = watching("lapse.mp4", "--fps", 0.1, "--out", "true")

    assert as_played.code == 1 and "lapse.mp4: most heads move too far" in as_played.err
    assert at_true_rate.code == 0
    assert np.median([int(row["count"]) for row in counts("true")]) == 3


def test_lone_false_heads_and_a_stated_rate_are_not_taken_for_a_time_lapse(watching):
    assert watching(time_lapse(1)).code == 0
    assert watching(time_lapse(3), "--fps", 10, "--out", "stated").code == 0
