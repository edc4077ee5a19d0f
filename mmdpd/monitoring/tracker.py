"""Following all the heads of a view from frame to frame.

Box trackers pair by overlap, and at a few frames a second a head never overlaps itself. This one
pairs by distance. Its times are in seconds, its distances in head sizes, and its scores relative
to the model's least score, so one setting serves any rate, camera and model.
"""

from collections import deque
from itertools import count
from typing import NamedTuple

import numpy as np

from mmdpd.heads import Heads
from mmdpd.monitoring.motion import assign
from mmdpd.monitoring.track import PATIENCE, Step, Track

FAINT = 0.4  # Heads down to this share of the least score can carry a track on.
DELAY = 3.0  # The seconds that are seen after a frame before it is decided.
# The odds, against a stranger, that a hidden track needs to take a head, and any track a faint one.
_RETURN_ODDS, _FAINT_ODDS = 4, 1
_FIRST_STEP = 0.1  # The seconds that a first frame stands for.
_UNKNOWN_SIZE = 1 / 40  # Of the frame's long side, for a model that gives no sizes.


class People(NamedTuple):
    """The heads of one frame, with their sizes and scores, and the id of each one's track."""

    heads: Heads
    ids: np.ndarray


class Tracker:
    """Takes each frame's heads, faint ones too, and gives each frame's people a little later."""

    def __init__(self, min_score: float, size_wh: tuple[int, int]) -> None:
        self.min_score, self.size_wh = min_score, np.array(size_wh)
        self.tracks: list[Track] = []
        self.undecided: deque[tuple[int, float]] = deque()  # Frames and their times.
        self._frames, self._ids = count(), count(1)

    def update(self, time: float, heads: Heads) -> list[People]:
        """The frames that are now decided, oldest first."""
        # Nobody can be followed over a long step, and each such frame is counted by itself.
        decided = (
            self.finish() if self.undecided and time - self.undecided[-1][1] > PATIENCE else []
        )
        seconds = time - self.undecided[-1][1] if self.undecided else _FIRST_STEP
        self._follow(frame := next(self._frames), time, seconds, heads)
        self.undecided.append((frame, time))
        while time - self.undecided[0][1] >= DELAY:
            decided.append(self._give_out())
        return decided

    def finish(self) -> list[People]:
        """The remaining frames, decided on what there is. All tracks end."""
        is_lone_frame = len(self.undecided) == 1
        for track in self.tracks:
            is_arriving = track.belief > 0 and not track.is_hidden and len(track.steps) > 1
            track.end(track.is_person or is_arriving or is_lone_frame)
        return [self._give_out() for _ in range(len(self.undecided))]

    def _follow(self, frame: int, time: float, seconds: float, heads: Heads) -> None:
        heads = heads.scoring(FAINT * self.min_score)
        scores = np.ones(len(heads)) if heads.scores is None else heads.scores
        strengths = _odds(scores) / _odds(self.min_score)
        unknown = np.full((len(heads), 2), _UNKNOWN_SIZE * self.size_wh.max())
        sizes = unknown if heads.sizes is None else heads.sizes.clip(1)

        def step(row: int) -> Step:
            return Step(frame, time, heads.points[row], sizes[row], scores[row])

        tracks = self._advanced(time, seconds)
        rows = _pair(tracks, heads.points, sizes.mean(1), strengths >= 1)
        for track, row in zip(tracks, rows, strict=True):
            if row < 0:
                track.miss(frame, time, seconds)
            else:
                track.see(step(row), strengths[row], seconds)
        for row in np.setdiff1d(np.flatnonzero(strengths >= 1), rows):
            self.tracks.append(Track(step(row), strengths[row], seconds))

    def _advanced(self, time: float, seconds: float) -> list[Track]:
        """The tracks that go on, moved to where they should be now."""
        going_on = []
        for track in (track for track in self.tracks if not track.has_ended):
            point = track.motion.point
            if time - track.seen.time > PATIENCE or (
                track.is_hidden
                and (track.belief == 0 or point.min() < 0 or (point >= self.size_wh).any())
            ):
                track.end(is_person=False)
            else:
                track.motion.advance(seconds)
                going_on.append(track)
        return going_on

    def _give_out(self) -> People:
        frame, _ = self.undecided.popleft()
        steps: dict[int, Step] = {}
        for track in self.tracks:
            if track.steps[0].frame == frame and (step := track.give_out()):
                track.id = track.id or next(self._ids)
                steps[track.id] = step
        self.tracks = [track for track in self.tracks if track.steps]
        points = np.array([step.point for step in steps.values()]).reshape(-1, 2)
        heads = Heads(
            points.clip(0, self.size_wh - 1),
            np.array([step.size_wh for step in steps.values()]),
            scores=np.array([step.score for step in steps.values()]),
        )
        return People(heads, np.array(list(steps), int))


def _odds(scores: np.ndarray | float) -> np.ndarray:
    chances = np.clip(scores, 0.01, 0.99)
    return chances / (1 - chances)


def _pair(
    tracks: list[Track], points: np.ndarray, sizes: np.ndarray, is_sure: np.ndarray
) -> np.ndarray:
    """Each track's head, or -1. The safest pairs are made first, and leave fewer to confuse."""
    rows, is_free = np.full(len(tracks), -1), np.ones(len(points), bool)
    in_sight = np.array([not track.is_hidden for track in tracks], bool)
    for which_tracks, which_heads, odds in (
        (in_sight, is_sure, 0),
        (~in_sight, is_sure, _RETURN_ODDS),
        (np.True_, ~is_sure, _FAINT_ODDS),
    ):
        seekers, free = (
            np.flatnonzero(which_tracks & (rows < 0)),
            np.flatnonzero(which_heads & is_free),
        )
        chosen = assign([tracks[n].motion for n in seekers], points[free], sizes[free], odds)
        taken = free[chosen[chosen >= 0]]
        rows[seekers[chosen >= 0]], is_free[taken] = taken, False
    return rows
