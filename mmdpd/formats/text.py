"""What the readers of label and score files share: a size limit, numbers, and placed problems."""

import math
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from mmdpd.errors import InputError

MAX_FILE_BYTES = 10**9
Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file. An error stops loading; a warning says what was adjusted."""

    file: Path
    line: int | None
    message: str
    kind: str = "unreadable"
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.message}"


class FileError(InputError):
    """An InputError that keeps its place, so that it can be listed among other problems."""

    @property
    def problem(self) -> Problem:
        return Problem(*self.args)

    def __str__(self) -> str:
        return str(self.problem)


class BadValue(ValueError):
    """What is wrong with an entry and how to mend it, for a caller that knows its line."""


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            limit = f"{MAX_FILE_BYTES / 10**9:g} GB"
            raise FileError(path, None, f"over the limit of {limit} a file. Split it up.")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}.") from error


def decode(path: Path, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "not UTF-8 text. Save it as text in UTF-8.") from error


def finite(value: Any) -> float:
    try:
        if math.isfinite(number := float(value)):
            return number
    except TypeError, ValueError, OverflowError:
        pass
    shown = "a value is missing" if value in ("", None) else f"{value!r:.40} is not a finite number"
    raise BadValue(f"{shown}. Correct it.")


def fold(name: str) -> str:
    """A name without what people, Windows and macOS don't tell apart."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def canonical_id(name: str) -> str:
    """An image's id without the leading zeros of a number, which spreadsheets drop."""
    return (name.lstrip("0") or "0") if name.isdecimal() else name
