"""Listing and locking folders, and writing files that are never seen half-written."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from mmdpd.errors import InputError

STILL_PLACES = ".still-places.jpg"  # How the name of the picture that `adapt` saves ends.
_MARKER = ".mmdpd-results"
# What `predict` leaves in a folder that may be the user's own.
_LOOSE_RESULTS = ("predictions.jsonl", "counts.csv", "points.csv", "counts.png", "nwpu.txt")


def natural_order(path: Path) -> list[str | int]:
    """A sort key under which IMG_2 comes before IMG_10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


class Listing(NamedTuple):
    """What lies below a folder, in natural order."""

    files: list[Path]
    set_aside: list[Path]  # Hidden files and folders, and our own results.


def list_folder(folder: Path) -> Listing:
    """Links are followed, each folder once."""
    files, set_aside, seen = [], [], set()
    waiting = [folder]  # os.walk recurses, and so fails some 1,000 levels down.
    while waiting:
        status = (parent := waiting.pop()).stat()
        if status.st_ino and (status.st_dev, status.st_ino) in seen:
            continue
        seen.add((status.st_dev, status.st_ino))
        for path in sorted(parent.iterdir(), reverse=True):
            if path.name.startswith((".", "__MACOSX")) or is_result(path):
                set_aside.append(path)
            elif path.is_dir():
                waiting.append(path)
            else:
                files.append(path)
    return Listing(sorted(files, key=natural_order), sorted(set_aside, key=natural_order))


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files of `list_folder` that have one of the lower-case suffixes."""
    return [path for path in list_folder(folder).files if path.suffix.lower() in suffixes]


def make_folder(folder: Path) -> None:
    """With its parents, to any depth. `Path.mkdir` recurses."""
    missing = takewhile(lambda path: not path.is_dir(), chain([folder], folder.parents))
    for path in reversed(list(missing)):
        path.mkdir(exist_ok=True)


def mark_as_results(folder: Path) -> None:
    """Make a folder whose pictures and labels no later run will take for input, unless named."""
    make_folder(folder)
    (folder / _MARKER).touch()


def is_result(path: Path) -> bool:
    if path.name.endswith(STILL_PLACES):
        return True
    is_loose = path.name in _LOOSE_RESULTS
    return (path.with_name("predictions.jsonl") if is_loose else path / _MARKER).exists()


def check_apart(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write into a folder that holds any of the inputs, which could be overwritten."""
    folder = out.resolve()
    for path in inputs:
        if any(place.is_relative_to(folder) for place in (path.resolve(), path.parent.resolve())):
            raise InputError(f"{out}: holds the input {path}. Write the results elsewhere.")


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Give `path` to the errors of writing it. That of a full disk names no file."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes `path`'s place, in one step, if the block succeeds."""
    make_folder(path.parent)
    scratch = _scratch(path)
    try:
        with naming(path):
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
    finally:
        with suppress(OSError):
            scratch.unlink()


class GrowingFile:
    """UTF-8 text that is on disk as soon as it is appended, all of it or none.

    Args:
        keep: How many bytes of what the file holds already.
    """

    def __init__(self, path: Path, keep: int = 0) -> None:
        self.path, self.length = path, keep
        self.file = path.open("ab", buffering=0)
        if self.file.tell() > keep:
            self.file.truncate(keep)

    def append(self, text: str) -> None:
        data = text.encode(errors="backslashreplace")  # File names need not be valid Unicode.
        with naming(self.path):
            written = 0
            try:
                while written < len(data):
                    written += self.file.write(data[written:])
            except OSError:
                with suppress(OSError):
                    self.file.truncate(self.length)
                raise
        self.length += len(data)

    def close(self) -> None:
        self.file.close()


@contextmanager
def holding(folder: Path, holder: str) -> Iterator[None]:
    """Keep other processes' runs or sweeps out of a folder."""
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise InputError(
            f"{folder}: another {holder} is using it. Wait for that, or choose another folder."
        ) from error
    with lock:
        yield


def check_writable(path: Path) -> None:
    """Raise now what `replacing` would raise after the work is done."""
    make_folder(path.parent)
    with naming(path):
        _scratch(path).write_bytes(b"")
        _scratch(path).unlink()


def _scratch(path: Path) -> Path:
    return path.with_name(f".{path.name}.partial")
