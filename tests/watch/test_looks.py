"""The model runs a few times a second, and optical flow fills the frames between."""

import cv2
import numpy as np
import pytest
from scenes import write_video
from walkers import DotLocator, counts, events, scene

from mmdpd import Heads
from mmdpd.pipeline.looks import Looks, carried


def texture(seed, size):
    noise = np.random.default_rng(seed).integers(0, 256, (size // 4, size // 4), np.uint8)
    return cv2.resize(noise, (size, size), interpolation=cv2.INTER_CUBIC)


@pytest.mark.parametrize(
    ("fps", "rate", "expected"),
    [(10, 2.5, [0, 4, 8]), (10, 10, range(10)), (25, 2.5, [0]), (5, 2.5, range(10))],
)
def test_the_model_sees_a_few_frames_a_second_and_all_that_are_far_apart(fps, rate, expected):
    seen = []
    looks = Looks(lambda image: seen.append(image[0, 0, 0]) or Heads.empty(), rate)
    for frame in range(10):
        looks(frame / fps, np.full((8, 8, 3), frame, np.uint8))
    assert seen == list(expected)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("extent", [None, 10, 60])
def test_heads_move_with_the_picture(seed, extent):
    rng, before = np.random.default_rng(seed), texture(seed, 200)
    points, shift = rng.uniform(50, 150, (6, 2)), rng.integers(-3, 4, 2)
    heads = Heads.with_extents(points, np.full(6, extent)) if extent else Heads(points)
    moved = carried(heads, before, np.roll(before, shift, (1, 0)))
    assert moved.points == pytest.approx(points + shift, abs=0.2)


def test_most_heads_that_the_flow_loses_are_dropped():
    points = np.random.default_rng(0).uniform(30, 170, (100, 2))
    heads = Heads.with_extents(points, np.full(100, 12))
    assert len(carried(heads, texture(1, 200), texture(2, 200))) < 50


def test_a_quick_video_has_a_row_a_frame_and_the_events_of_looking_at_each(
    watching, monkeypatch, tmp_path
):
    clip = write_video(tmp_path / "quick.mp4", [scene(n / 25) for n in range(375)], rate=25)
    looked, locate = [], DotLocator.locate
    monkeypatch.setattr(DotLocator, "locate", lambda *a: looked.append(1) or locate(*a))

    watching(clip)
    assert len(looked) == 38
    watching(clip, "--looks", 25, "--out", "all")
    assert len(looked) == 38 + 375

    assert [row["count"] for row in counts("out")] == ["2"] * 375
    few, each = ([(e["kind"], e["time"]) for e in events(name)] for name in ("out", "all"))
    assert len(few) == 4
    assert few == [(kind, pytest.approx(time, abs=0.1)) for kind, time in each]
