"""A camera's zones, lines and alerts, all from the same people."""

from typing import Any

import numpy as np

from mmdpd.formats.camera import Camera
from mmdpd.monitoring.alerts import Alarm
from mmdpd.monitoring.crossings import LineCounter
from mmdpd.monitoring.tracker import People
from mmdpd.pipeline.region import inside

Event = dict[str, Any]  # With a `kind` and a `name` at least.


class Monitor:
    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.lines = {name: LineCounter(ends) for name, ends in camera.lines.items()}
        self.alarms = {
            name: Alarm(zone.capacity, zone.alert_after)
            for name, zone in camera.zones.items()
            if zone.capacity is not None
        }

    def update(self, time: float, people: People) -> tuple[People, dict[str, int], list[Event]]:
        """The people outside the areas to ignore, each zone's count, and what has just happened."""
        # Ignored only now, so that someone who walks through such an area keeps their track.
        wanted = np.ones(len(people.ids), bool)
        for polygon in self.camera.ignore:
            wanted &= ~inside(people.heads.points, polygon)
        people = People(people.heads[wanted], people.ids[wanted])

        counts = {
            name: int(inside(people.heads.points, zone.polygon).sum())
            for name, zone in self.camera.zones.items()
        }
        events: list[Event] = [
            dict(kind="crossing", name=name, direction=direction, id=track)
            for name, line in self.lines.items()
            for track, direction in line.update(people)
        ]
        for name, alarm in self.alarms.items():
            if kind := alarm.update(time, counts[name]):
                events.append(
                    dict(kind=kind, name=name, count=counts[name], capacity=alarm.capacity)
                )
        return people, counts, events

    def interrupt(self) -> None:
        """Nothing was seen for a while."""
        for alarm in self.alarms.values():
            alarm.interrupt()
