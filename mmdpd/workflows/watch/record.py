"""A watch folder's files, and reading them, which may go on while they are written."""

import csv
import json
import mmap
from array import array
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.camera import Camera
from mmdpd.formats.camera_file import parse_camera
from mmdpd.formats.files import replacing
from mmdpd.monitoring.monitor import Event

FORMAT_VERSION = 1
SETTINGS, COUNTS, EVENTS, TRACKS = "watch.json", "counts.csv", "events.jsonl", "tracks.txt"
VIEW = "view.jpg"
_CHUNK_BYTES = 2**24


@dataclass(frozen=True)
class Settings:
    """What a folder's counts are of.

    Attributes:
        source: The source's name, as it is shown.
        fixed: What a later run into the folder must share, by the name of its option.
    """

    source: str
    camera: Camera
    start: datetime | None
    rate_is_assumed: bool
    fixed: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        if not (path := folder / SETTINGS).is_file():
            raise InputError(f"{folder}: has no {SETTINGS}. Name the --out of `mmdpd watch`.")
        with intact(path):
            stored = json.loads(path.read_bytes())
            if stored.pop("version") != FORMAT_VERSION:
                raise InputError(f"{path}: is from a newer mmdpd. Upgrade to read it.")
            stored["camera"] = parse_camera(stored["camera"], str(path))
            stored["start"] = stored["start"] and datetime.fromisoformat(stored["start"])
            return cls(**stored)

    def write(self, folder: Path) -> None:
        stored = {"version": FORMAT_VERSION, **vars(self), "camera": self.camera.document()}
        with replacing(folder / SETTINGS) as scratch:
            scratch.write_text(json.dumps(stored, default=datetime.isoformat))


def count_columns(camera: Camera) -> list[str]:
    # An apostrophe keeps a spreadsheet from taking a zone's name for a formula.
    zones = ["'" * name.lstrip().startswith(tuple("=+-@")) + name for name in camera.zones]
    return ["frame", "time", "clock", "count", *zones, "last_id"]


@dataclass(frozen=True)
class Counts:
    """The rows of counts.csv.

    Attributes:
        people: (rows, 1 + zones) the whole view's count, and then each zone's.
        clocks: The clock of the first row and of each row that changes time zone, by its time.
    """

    frames: np.ndarray
    times: np.ndarray
    people: np.ndarray
    clocks: dict[float, datetime]

    @classmethod
    def read(cls, folder: Path, camera: Camera) -> Self:
        frames, times, people, clocks, offset = array("q"), array("d"), array("i"), {}, ""
        with intact(folder / COUNTS):
            rows = csv.reader(_whole_lines(folder / COUNTS))
            if next(rows, None) not in (None, count_columns(camera)):
                raise ValueError("other columns")
            for frame, time, clock, *counts, _ in rows:
                frames.append(int(frame))
                times.append(float(time))
                people.extend(map(int, counts))
                if clock[-6:] != offset:
                    clocks[float(time)], offset = datetime.fromisoformat(clock), clock[-6:]
            table = np.asarray(people).reshape(len(frames), 1 + len(camera.zones))
        return cls(np.asarray(frames), np.asarray(times), table, clocks)


def read_events(folder: Path, last_frame: int) -> Iterator[Event]:
    with intact(folder / EVENTS):
        for line in _whole_lines(folder / EVENTS):
            if (event := json.loads(line))["frame"] <= last_frame:
                yield event


def read_tracks(folder: Path, last_frame: int) -> Iterator[tuple[np.ndarray, ...]]:
    """Frames from 0, ids and centres, some thousands of rows at a time."""
    with intact(folder / TRACKS), (folder / TRACKS).open() as file:
        while lines := [line for line in file.readlines(_CHUNK_BYTES) if line.endswith("\n")]:
            frames, ids, points = parse_tracks(lines)
            wanted = frames <= last_frame
            yield frames[wanted], ids[wanted], points[wanted]
            if not wanted.all():
                return


def parse_tracks(lines: list[str]) -> tuple[np.ndarray, ...]:
    rows = (
        np.loadtxt(lines, delimiter=",", usecols=range(6), ndmin=2) if lines else np.empty((0, 6))
    )
    return rows[:, 0].astype(int) - 1, rows[:, 1].astype(int), rows[:, 2:4] + rows[:, 4:] / 2


def lines_backwards(path: Path) -> Generator[tuple[str, int]]:
    """A file's whole lines from the last, each with the offset of its end."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = data.rfind(b"\n") + 1
        while end:
            begin = data.rfind(b"\n", 0, end - 1) + 1
            yield data[begin:end].decode("utf-8-sig"), end
            end = begin


@contextmanager
def intact(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, csv.Error) as error:
        raise InputError(
            f"{path}: is not as `mmdpd watch` wrote it. Put the original back, and edit a copy."
        ) from error


def _whole_lines(path: Path) -> Iterator[str]:
    with path.open("rb") as file:
        for number, line in enumerate(file):
            if not line.endswith(b"\n"):
                return
            yield line.decode("utf-8" if number else "utf-8-sig")
