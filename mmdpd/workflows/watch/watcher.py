"""The loop from a source's frames to people, counts and events."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.camera import Camera
from mmdpd.formats.camera_file import read_camera
from mmdpd.heads import Heads
from mmdpd.monitoring.losses import Losses
from mmdpd.monitoring.monitor import Event, Monitor
from mmdpd.monitoring.tracker import FAINT, People, Tracker
from mmdpd.pipeline.looks import LOOKS, Looks
from mmdpd.pipeline.pairing import pair_up
from mmdpd.runtime.locator import Locator
from mmdpd.workflows.watch.feed import Feed, Shot
from mmdpd.workflows.watch.frames import WatchedFrame, clock_at, written

logger = logging.getLogger(__name__)
_RUN_UP = 10.0  # Seconds of a recording that are followed again before going on with it.
# Frames are missing where a step is over this many seconds, and this many times the one before.
_LONG_STEP, _SUDDEN = 5.0, 5.0
_NO_PIXELS = np.empty((0, 0, 3), np.uint8)


def watch(
    source: str | Path,
    camera: str | Path | None = None,
    locator: Locator | None = None,
    *,
    start: datetime | None = None,
    fps: float | None = None,
    stride: int = 1,
    duration: float = math.inf,
    looks: float = LOOKS,
) -> Iterator[WatchedFrame]:
    """Follow the people in a video, a folder of frames, a stream or a device. Writes nothing.

    >>> for frame in watch("gate.mp4", camera="gate.yaml"):
    ...     print(frame.time, len(frame.heads), frame.ids, frame.zones, frame.events)

    The arguments are those of `mmdpd watch`.
    """
    shapes = None if camera is None else read_camera(Path(camera))
    with closing(Feed(source, fps, stride)) as feed:
        view, start = camera_for(feed, shapes), start_of(feed, start)
        for news in Watcher(feed, view, locator or Locator(), start, looks).run(duration):
            if isinstance(news, WatchedFrame):
                yield news


def camera_for(feed: Feed, camera: Camera | None) -> Camera:
    height, width = feed.picture.shape[:2]
    return Camera((width, height)) if camera is None else camera.scaled_to((width, height))


def start_of(feed: Feed, stated: datetime | None) -> datetime | None:
    if feed.is_live and stated:
        raise InputError(f"{feed.name}: is live, so it starts now. Drop --start.")
    start = datetime.now().replace(microsecond=0) if feed.is_live else stated
    return start.astimezone() if start and start.tzinfo is None else start


@dataclass(frozen=True)
class Earlier:
    """Where an earlier run stopped.

    Attributes:
        index, time, people: Of its last frame.
        until: The time up to which it gave counts or a gap.
        alerts: The zones whose alert had not cleared.
    """

    index: int = -1
    time: float = 0
    until: float = 0
    last_id: int = 0
    people: People = field(default_factory=lambda: People(Heads.empty(), np.empty(0, int)))
    alerts: frozenset[str] = frozenset()


class Watcher:
    """One run over a feed. A frame comes out once the tracker has seen a few seconds more."""

    def __init__(
        self,
        feed: Feed,
        camera: Camera,
        locator: Locator,
        start: datetime | None,
        looks: float,
        earlier: Earlier | None = None,
        keep_pixels: bool = True,
    ) -> None:
        self.feed, self.camera, self.start, self.keep_pixels = feed, camera, start, keep_pixels
        self.earlier = earlier or Earlier()
        min_score = locator.pipeline.min_score
        self.locate = Looks(locator.fixed_camera(FAINT * min_score), looks)
        self.tracker, self.monitor = Tracker(min_score, camera.size_wh), Monitor(camera)
        self.losses = Losses()
        self.waiting: deque[Shot] = deque()
        self.old_ids: dict[int, int] = {}
        self.index, self.until, self.step = self.earlier.index, self.earlier.until, math.inf
        # Why nothing has been seen since `until`.
        self.absence = "not running" if feed.is_live and self.index >= 0 else None
        self._restore_alerts()

    def run(
        self, duration: float = math.inf, should_stop: Callable[[], bool] = lambda: False
    ) -> Iterator[WatchedFrame | Event]:
        """Each frame, and the events that have no frame: a lost stream, and a gap at the end."""
        shots = self._live if self.feed.is_live else self._recorded
        try:
            for shot in shots(duration, should_stop):
                if isinstance(shot, Shot):
                    self.waiting.append(
                        shot if self.keep_pixels else replace(shot, pixels=_NO_PIXELS)
                    )
                    heads = self.locate(shot.time, shot.pixels)
                    if self.locate.looked_at == shot.time:
                        self.losses.look(shot.index, len(heads.scoring(self.tracker.min_score)))
                    yield from self._count(self.tracker.update(shot.time, heads))
                    self._check_times()
                else:
                    yield from self._count(self.tracker.finish())
                    logger.warning("%s: lost (%s). Connecting again.", self.feed.name, shot)
                    self.absence = self.absence or "stream lost"
                    yield self._stamped(dict(kind="lost", name=self.feed.name), self.until)
        except InputError:  # A damaged video keeps its frames before the fault.
            yield from self._count(self.tracker.finish())
            raise
        yield from self._count(self.tracker.finish())
        self._check_times()
        if self.absence and self.start:
            yield self._gap(time.time() - self.start.timestamp())

    def _live(self, duration: float, should_stop: Callable[[], bool]) -> Iterator[Shot | str]:
        assert self.start
        deadline = time.monotonic() + duration
        return self.feed.live(
            self.start.timestamp(),
            (self.index, self.until),
            self.camera.size_wh,
            lambda: should_stop() or time.monotonic() > deadline,
        )

    def _recorded(self, duration: float, should_stop: Callable[[], bool]) -> Iterator[Shot]:
        run_up = _RUN_UP + max((alarm.seconds for alarm in self.monitor.alarms.values()), default=0)
        first_new = math.inf
        for shot in self.feed.recorded(self.earlier.time - run_up, self.camera.size_wh):
            if shot.index > self.earlier.index:
                first_new = min(first_new, shot.time)
            if should_stop() or round(shot.time - first_new, 3) >= duration:
                return
            yield shot

    def _count(self, decided: list[People]) -> Iterator[WatchedFrame]:
        for people in decided:
            shot = self.waiting.popleft()
            self.losses.count(shot.index, len(people.ids))
            if shot.index <= self.earlier.index:
                self._repeat(shot, people)
                continue
            step, self.index = shot.time - self.until, shot.index
            if step > max(_LONG_STEP, _SUDDEN * self.step):
                self.absence = self.absence or "no frames"
            gaps = [self._gap(shot.time)] if self.absence else []
            if gaps:
                self.monitor.interrupt()
            self.until, self.absence = shot.time, None
            # A first step, or one after a gap, sets the pace however long it is.
            self.step = math.inf if gaps or not shot.index else step
            people, zones, events = self.monitor.update(shot.time, people)
            for event in events:
                if "id" in event:
                    event["id"] = self._public_id(event["id"])
            yield WatchedFrame(
                shot.index,
                shot.time,
                clock_at(self.start, shot.time),
                people.heads,
                np.array([self._public_id(track) for track in people.ids.tolist()], int),
                zones,
                gaps + [self._stamped(event, shot.time) for event in events],
                shot.pixels,
            )

    def _check_times(self) -> None:
        """A stated rate is trusted, and so is a live source's clock."""
        if self.losses.are_most() and not (self.feed.fps or self.feed.is_live):
            raise InputError(
                f"{self.feed.name}: most heads move too far between frames to be followed, so the "
                "counts are too low. If it is a time-lapse, start again with the rate at which it "
                "was taken, such as --fps 0.1 for a frame every 10 seconds. If the camera moves, "
                "use `mmdpd predict`."
            )

    def _repeat(self, shot: Shot, people: People) -> None:
        """Pass over a frame that is on record, so that crossings and alerts under way complete."""
        self.monitor.update(shot.time, people)
        self._restore_alerts()
        if shot.index == self.earlier.index:
            known = self.earlier.people
            rows = pair_up(people.heads.points, known.heads.points, people.heads.extents)
            pairs = zip(people.ids[rows >= 0], known.ids[rows[rows >= 0]], strict=True)
            self.old_ids = {int(new): int(old) for new, old in pairs}

    def _restore_alerts(self) -> None:
        for name, alarm in self.monitor.alarms.items():
            alarm.is_raised = name in self.earlier.alerts

    def _public_id(self, track: int) -> int:
        return self.old_ids.get(track, track + self.earlier.last_id)

    def _gap(self, end: float) -> Event:
        seconds = round(max(0, end - self.until), 3)
        gap = dict(kind="gap", name=self.feed.name, cause=self.absence, seconds=seconds)
        return self._stamped(gap, self.until)

    def _stamped(self, event: Event, seconds: float) -> Event:
        clock = written(clock_at(self.start, seconds))
        return {**event, "frame": self.index, "time": round(seconds, 3), "clock": clock}
