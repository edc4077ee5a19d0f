"""Listing folders, and writing files that are never seen half-written."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from mmdpd.errors import InputError

_MARKER = ".mmdpd-results"
# What `predict` leaves beside its predictions.jsonl, in a folder that may be the user's own.
_LOOSE_RESULTS = ("counts.csv", "points.csv", "counts.png", "nwpu.txt")


def natural_order(path: Path) -> list[str | int]:
    """A sort key under which IMG_2 comes before IMG_10."""
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", str(path)))]


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files below a folder that have one of the lower-case suffixes, in natural order.

    Hidden files and folders, and our own results, are passed over.
    Links are followed, each folder once.
    """
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        folders[:] = [name for name in folders if not is_result(Path(parent, name))]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes and not is_result(path)]
    return sorted(found, key=natural_order)


def mark_as_results(folder: Path) -> None:
    """Make a folder whose pictures and labels no later run will take for input, unless named."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()


def is_result(path: Path) -> bool:
    is_loose = path.name in _LOOSE_RESULTS
    return (path.with_name("predictions.jsonl") if is_loose else path / _MARKER).exists()


def check_apart(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write into a folder that holds any of the inputs, which could be overwritten."""
    folder = out.resolve()
    for path in inputs:
        if any(place.is_relative_to(folder) for place in (path.resolve(), path.parent.resolve())):
            raise InputError(f"{out}: holds the input {path}. Write the results elsewhere.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes `path`'s place, in one step, if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _raise(error: OSError) -> None:
    raise error
