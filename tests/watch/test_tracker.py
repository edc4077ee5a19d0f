"""Tracks, crossings and alerts, from heads that the tests place."""

import numpy as np
import pytest

from mmdpd import Heads
from mmdpd.monitoring.alerts import Alarm
from mmdpd.monitoring.crossings import LineCounter
from mmdpd.monitoring.tracker import DELAY, People, Tracker

RATES = [1, 2, 10, 25]


def follow(heads_at, rate, seconds=10, size=10, min_score=0.4):
    """`heads_at` gives rows of x and y, in head sizes, and a score."""
    tracker, frames = Tracker(min_score, (100 * size, 100 * size)), []
    for time in np.arange(round(seconds * rate)) / rate:
        rows = np.reshape(heads_at(time), (-1, 3))
        sizes = np.full((len(rows), 2), size)
        frames += tracker.update(time, Heads(rows[:, :2] * size, sizes, scores=rows[:, 2]))
    return frames + tracker.finish()


def ids(frames):
    return [people.ids.tolist() for people in frames]


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("size", [4, 100])
def test_a_walker_keeps_one_id_through_a_second_out_of_sight(rate, size):
    frames = follow(lambda t: [] if 4 <= t < 5 else [5 + 5 * t, 50, 0.8], rate, size=size)

    assert ids(frames) == [[1]] * 10 * rate
    hidden = frames[4 * rate].heads
    assert hidden.scores == 0
    assert hidden.points[0] / size == pytest.approx([25, 50], abs=0.2)


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("frame", [0, 4, -1])
def test_a_blip_is_no_person(rate, frame):
    blip = frame % (10 * rate) / rate
    assert not any(ids(follow(lambda t: [50, 50, 0.99] if t == blip else [], rate)))


@pytest.mark.parametrize("rate", RATES)
def test_a_person_counts_from_their_first_frame_to_their_last(rate):
    frames = follow(lambda t: [50, 50, 0.8] if 2 <= t < 5 else [], rate)
    assert ids(frames) == [[]] * 2 * rate + [[1]] * 3 * rate + [[]] * 5 * rate


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("least", [0.2, 0.4, 0.8])
def test_faint_heads_count_only_where_a_track_vouches_for_them(rate, least):
    def heads_at(time):
        faint = 0.95 * least
        return [[5 + 2 * time, 20, faint if 4 <= time < 7 else 0.97], [50, 80, faint]]

    assert ids(follow(heads_at, rate, min_score=least)) == [[1]] * 10 * rate


def test_a_track_does_not_live_on_clutter():
    frames = follow(lambda t: [50, 50, 0.8 if t < 3 else 0.2], 5)
    assert ids(frames) == [[1]] * 15 + [[]] * 35


@pytest.mark.parametrize("rate", RATES)
def test_two_who_pass_each_other_keep_their_ids(rate):
    frames = follow(lambda t: [[25 + 5 * t, 50, 0.8], [75 - 5 * t, 50.5, 0.8]], rate)
    assert ids(frames) == [[1, 2]] * 10 * rate
    assert frames[-1].heads.points[0, 0] > 650


@pytest.mark.parametrize("seed", range(3))
def test_a_packed_crowd_that_flickers_gives_a_steady_count(seed):
    rng, places = np.random.default_rng(seed), 20 + 1.6 * np.mgrid[:6, :6].reshape(2, -1).T

    def heads_at(_):
        seen = places[rng.random(36) > 0.1]
        return np.column_stack([rng.normal(seen, 0.15), rng.uniform(0.5, 0.9, len(seen))])

    counts = np.array([len(frame) for frame in ids(follow(heads_at, 10, seconds=5))])
    assert np.abs(counts[5:-5] - 36).mean() < 0.5  # A frame at a time, it would be 3.6.


def test_frames_too_far_apart_to_follow_are_counted_one_by_one():
    frames = follow(lambda t: [[t, 10, 0.5], [t, 50, 0.9], [t, 90, 0.3]], 0.1, seconds=30)
    assert ids(frames) == [[1, 2], [3, 4], [5, 6]]


def test_heads_without_sizes_or_scores_and_frames_of_one_time():
    tracker, heads = Tracker(0, (400, 400)), [Heads([[9, 9]]), Heads.empty(), Heads([[9, 9]])]
    frames = [p for n in range(30) for p in tracker.update(n // 3 / 2, heads[n % 3])]
    assert ids(frames + tracker.finish()) == [[1]] * 30


def test_nothing_is_kept_of_old_frames():
    tracker, rng, given = Tracker(0.4, (400, 400)), np.random.default_rng(0), 0
    for frame in range(300):
        heads = Heads(rng.uniform(0, 400, (2, 2)), np.full((2, 2), 8), scores=[0.9, 0.9])
        given += len(tracker.update(frame / 2, heads))
    assert given == 300 - 2 * DELAY
    assert sum(len(track.steps) for track in tracker.tracks) <= 2 * (2 * DELAY) ** 2


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ([(50, -20), (50, 20)], ["in"]),
        ([(50, 20), (50, 0), (50, -20), (50, 20)], ["out", "in"]),
        ([(50, -20), *[(50, 2), (50, -2)] * 5, (50, 20)], ["in"]),
        ([(50, -20), (50, 3), (50, -20)], []),
        ([(110, -20), (110, 20), (50, 20)], []),
        ([(130, -20), (60, 20)], ["in"]),
        ([(95, -20), (95, 2), (120, 20)], ["in"]),
    ],
)
def test_crossings(path, expected):
    line = LineCounter(np.array([[0.0, 0], [100, 0]]))
    people = (People(Heads([point], [[10, 10]]), np.array([7])) for point in path)
    assert [crossing for p in people for crossing in line.update(p)] == [(7, e) for e in expected]


def test_an_alert_needs_an_unbroken_time_over_capacity_and_clears_the_same_way():
    alarm = Alarm(capacity=5, seconds=2)
    counts = [5, 5, 5, 6, 6, 5, 6, 7, 6, 6, 5, 6, 5, 4, 5, 5]
    changes = {time: kind for time, n in enumerate(counts) if (kind := alarm.update(time, n))}
    assert changes == {8: "alert", 14: "clear"}

    alarm.update(20, 9)
    alarm.interrupt()
    assert [alarm.update(time, 9) for time in (30, 31, 32)] == [None, None, "alert"]
