"""Writing a watch folder, which any later run can go on with."""

import csv
import json
import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import takewhile
from pathlib import Path
from typing import TextIO

from mmdpd.formats.camera import Camera
from mmdpd.heads import Heads
from mmdpd.monitoring.monitor import Event
from mmdpd.monitoring.tracker import People
from mmdpd.workflows.watch import record
from mmdpd.workflows.watch.frames import WatchedFrame, written
from mmdpd.workflows.watch.record import COUNTS, EVENTS, TRACKS
from mmdpd.workflows.watch.watcher import Earlier


class Recorder:
    """Appends each frame's tracks, its events and, last, its row of counts.

    So a frame with a row is whole. What a killed run wrote after its last row is removed.
    """

    def __init__(self, folder: Path, camera: Camera) -> None:
        self.folder, self.files = folder, ExitStack()
        for name in (COUNTS, EVENTS, TRACKS):
            (folder / name).touch()
        columns = record.count_columns(camera)
        self.earlier = self._recover(columns)
        self.last_id = self.earlier.last_id
        self.counts, self.events, self.tracks = map(self._open, (COUNTS, EVENTS, TRACKS))
        self.table = csv.writer(self.counts)
        if not self.counts.tell():
            if not "".join(columns).isascii():
                self.counts.write("\N{BOM}")  # Or Excel garbles the names.
            self.table.writerow(columns)

    def write(self, frame: WatchedFrame) -> None:
        assert frame.heads.sizes is not None and frame.heads.scores is not None
        rows = zip(frame.ids, frame.boxes_xyxy, frame.heads.sizes, frame.heads.scores, strict=True)
        self.tracks.write(
            "".join(
                f"{frame.index + 1},{track},{x:.1f},{y:.1f},{w:.1f},{h:.1f},{score:.2f},-1,-1,-1\n"
                for track, (x, y, _, _), (w, h), score in rows
            )
        )
        for event in frame.events:
            self.note(event)
        self.last_id = int(frame.ids.max(initial=self.last_id))
        when = frame.index, f"{frame.time:.3f}", written(frame.clock)
        self.table.writerow([*when, len(frame.ids), *frame.zones.values(), self.last_id])

    def note(self, event: Event) -> None:
        self.events.write(json.dumps(event) + "\n")

    def close(self) -> None:
        self.files.close()

    def _open(self, name: str) -> TextIO:
        return self.files.enter_context((self.folder / name).open("a", 1, "utf-8", newline=""))

    def _recover(self, columns: list[str]) -> Earlier:
        index, time, last_id = -1, 0.0, 0
        with record.intact(path := self.folder / COUNTS):
            with closing(record.lines_backwards(path)) as lines:
                line, end = next(lines, ("", 0))
            if line and (row := next(csv.reader([line]))) != columns:
                last = dict(zip(columns, row, strict=True))
                index, time, last_id = int(last["frame"]), float(last["time"]), int(last["last_id"])
        os.truncate(path, end)
        self._cut(EVENTS, lambda line: json.loads(line)["frame"] <= index)
        self._cut(TRACKS, lambda line: int(line.split(",")[0]) <= index + 1)

        until, alerts = time, set()
        for event in record.read_events(self.folder, index):
            if event["kind"] == "gap":
                until = max(until, event["time"] + event["seconds"])
            elif event["kind"] == "alert":
                alerts.add(event["name"])
            elif event["kind"] == "clear":
                alerts.discard(event["name"])
        return Earlier(index, time, until, last_id, self._people(index), frozenset(alerts))

    def _cut(self, name: str, is_kept: Callable[[str], bool]) -> None:
        path = self.folder / name
        with record.intact(path), closing(record.lines_backwards(path)) as lines:
            size = next((end for line, end in lines if is_kept(line)), 0)
        os.truncate(path, size)

    def _people(self, index: int) -> People:
        path = self.folder / TRACKS
        with record.intact(path), closing(record.lines_backwards(path)) as lines:
            last = takewhile(lambda line: line.startswith(f"{index + 1},"), (x for x, _ in lines))
            _, ids, points = record.parse_tracks(list(last))
        return People(Heads(points), ids)
