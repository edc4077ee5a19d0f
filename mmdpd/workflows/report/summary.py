"""The figures of a watch folder. Means are over time, and a gap has no part in any figure."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from mmdpd.errors import InputError
from mmdpd.monitoring.monitor import Event
from mmdpd.workflows.watch.record import Counts, Settings, read_events, read_tracks

HOUR = 3600
_HEAT_CELLS = 320  # On the long side.
_SHORTEST_STAY = 1.0  # Seconds. Less is someone who brushed past a zone's edge.


@dataclass(frozen=True)
class Place:
    """A zone, or without a name the whole view.

    Attributes:
        people: Its count in each row.
        stays: The seconds that each track spent in it.
    """

    name: str | None
    capacity: int | None
    people: np.ndarray
    mean: float
    peak_time: float
    seconds_over: float
    stays: np.ndarray


@dataclass(frozen=True)
class Hour:
    """An hour of the clock, or of the recording. Its lists follow the places and the lines."""

    time: float
    seconds_watched: float
    means: list[float]
    peaks: list[int]
    crossings: list[tuple[int, int]]


class Summary:
    """All that the page says.

    Attributes:
        times, seconds: When each row was counted, and for how long it stands.
        gaps: The start and end of each time without counts.
        alerts: Each alert's event, with the time of its `end` if it has cleared.
        crossings: Each line's number in and number out.
        heat: The seconds that heads spent in each cell of a grid over the view.
    """

    def __init__(self, folder: Path) -> None:
        self.settings = Settings.read(folder)
        self.camera = camera = self.settings.camera
        self._counts = counts = Counts.read(folder, camera)
        if not len(counts.times):
            raise InputError(f"{folder}: has no counts yet. Let `mmdpd watch` run a little longer.")
        self.times = counts.times
        self.alerts: list[Event] = []
        self.gaps: list[tuple[float, float]] = []
        self._crossed: Counter[tuple[str, str, int]] = Counter()
        for event in read_events(folder, counts.frames[-1]):
            self._note(event)
        self.seconds = self._durations()
        self.start = min([self.times[0], *(start for start, _ in self.gaps)])
        self.end = max([self.times[-1] + self.seconds[-1], *(end for _, end in self.gaps)])

        self.heat, stays = self._follow(folder)
        capacities = {None: None} | {name: zone.capacity for name, zone in camera.zones.items()}
        self.places = [
            self._place(name, capacity, people, stay)
            for (name, capacity), people, stay in zip(
                capacities.items(), counts.people.T, stays, strict=True
            )
        ]
        hour_of_row = self._hour_of(self.times)
        numbers, firsts = np.unique(hour_of_row, return_index=True)
        self.hours = [
            self._hour(int(number), slice(first, stop))
            for number, first, stop in zip(numbers, firsts, [*firsts[1:], None], strict=True)
        ]
        totals = np.sum([hour.crossings for hour in self.hours], 0, int).tolist()
        self.crossings = dict(zip(camera.lines, totals, strict=True))

    def clock(self, time: float) -> datetime | None:
        """The date and time as the camera's machine had them, wherever the page is made."""
        if not (clocks := self._counts.clocks):
            return None
        since = max((start for start in clocks if start <= time), default=min(clocks))
        return clocks[since] + timedelta(seconds=float(time - since))

    @cached_property
    def lead(self) -> float:
        """What to add to a time for the seconds since a midnight. 0 without a clock."""
        if (clock := self.clock(0)) is None:
            return 0
        return (clock - clock.replace(hour=0, minute=0, second=0, microsecond=0)).total_seconds()

    def _hour_of(self, times: np.ndarray | float) -> np.ndarray:
        return np.floor_divide(times + self.lead, HOUR)

    def _note(self, event: Event) -> None:
        kind, name, time = event["kind"], event["name"], event["time"]
        if kind == "crossing":
            self._crossed[name, event["direction"], int(self._hour_of(time))] += 1
        elif kind == "alert":
            self.alerts.append({**event, "end": None})
        elif kind == "clear":
            next(alert for alert in reversed(self.alerts) if alert["name"] == name)["end"] = time
        elif kind == "gap":
            goes_on = self.gaps and time <= self.gaps[-1][1] + 0.01
            self.gaps.append((self.gaps.pop()[0] if goes_on else time, time + event["seconds"]))

    def _durations(self) -> np.ndarray:
        """Up to the next row. The last row, and one before a gap, get the usual step."""
        steps = np.diff(self.times, append=np.inf)
        is_last = np.isinf(steps)
        before_gaps = np.searchsorted(self.times, [start for start, _ in self.gaps], "right") - 1
        is_last[before_gaps] = True
        usual = 1 if is_last.all() else np.median(steps[~is_last])
        return np.where(is_last, steps.clip(max=usual), steps).clip(1e-6)

    def _follow(self, folder: Path) -> tuple[np.ndarray, list[np.ndarray]]:
        """The heat map, and each place's stays."""
        size_wh = np.array(self.camera.size_wh)
        masks: list[np.ndarray] = [np.ones(size_wh[::-1], np.uint8)]
        for zone in self.camera.zones.values():
            corners = np.rint(zone.polygon).astype(np.int32)
            masks.append(cv2.fillPoly(np.zeros_like(masks[0]), [corners], (1,)))
        cells = np.ceil(size_wh[::-1] * _HEAT_CELLS / size_wh.max()).astype(int)
        heat, stays = np.zeros(cells), np.zeros((len(masks), 0))
        for frames, ids, points in read_tracks(folder, self._counts.frames[-1]):
            seconds = self.seconds[np.searchsorted(self._counts.frames, frames)]
            x, y = np.rint(points).astype(int).clip(0, size_wh - 1).T
            np.add.at(heat, (y * cells[0] // size_wh[1], x * cells[1] // size_wh[0]), seconds)
            stays = np.pad(stays, [(0, 0), (0, max(0, ids.max(initial=0) + 1 - stays.shape[1]))])
            for stay, mask in zip(stays, masks, strict=True):
                np.add.at(stay, ids, seconds * mask[y, x])
        return heat, [stay[stay.round(3) >= _SHORTEST_STAY] for stay in stays]

    def _place(
        self, name: str | None, capacity: int | None, people: np.ndarray, stays: np.ndarray
    ) -> Place:
        mean = float(np.average(people, weights=self.seconds))
        over = 0 if capacity is None else self.seconds[people > capacity].sum()
        return Place(name, capacity, people, mean, self.times[people.argmax()], over, stays)

    def _hour(self, number: int, rows: slice) -> Hour:
        people, seconds = self._counts.people[rows], self.seconds[rows]
        return Hour(
            number * HOUR - self.lead,
            seconds.sum(),
            np.average(people, 0, seconds).tolist(),
            people.max(0).tolist(),
            [
                (self._crossed[name, "in", number], self._crossed[name, "out", number])
                for name in self.camera.lines
            ],
        )
