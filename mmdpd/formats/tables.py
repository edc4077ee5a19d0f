"""Rows of numbers, as programs, people and spreadsheets save them."""

import csv
import math
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import dropwhile, islice, takewhile
from pathlib import Path

from mmdpd.formats.text import BadValue, FileError, finite

_LINE = re.compile(r".*\n|.+")
_NUMBER = re.compile(r"[-+]?(?:\d++(?:[.,]\d*+)?|[.,]\d++)(?:[eE][-+]?\d++)?")
_SPACED_NUMBERS = re.compile(rf"\S++(?<![,;|])(?:\s++{_NUMBER.pattern})++")
# With three digits before the mark, thousands would be too many pixels for any image.
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d?([.,])\d{3}")
_USUAL_DECIMAL_MARK = {",": ".", " ": ".", ";": ","}


class Table:
    """A text file's cells, split at tabs, semicolons, bars, commas or spaces."""

    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self._text = re.sub(r"\r(?!\n)", "\n", text)
        sample = list(islice(filter(None, map(str.strip, self._lines())), 20))
        self._delimiter = _choose_delimiter(sample)
        self.is_spaced = self._delimiter == " "

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row's line number and cells, less empty rows and trailing empty cells."""
        lines = self._lines()
        if self.is_spaced:
            lines = (" ".join(line.split()) for line in lines)
        reader = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True)
        try:
            for row in reader:
                cells = list(map(str.strip, row))
                while cells and not cells[-1]:
                    cells.pop()
                if cells:
                    yield reader.line_num, cells
        except csv.Error as error:
            message = "a cell is too long. Close its quote or, if it has one, export as JSON."
            raise FileError(self.path, reader.line_num, message) from error

    def data_rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows below any title and header, less comments."""
        rows = dropwhile(lambda row: self.is_prose(row[1]), self.rows())
        return (row for row in rows if not is_comment(row[1]))

    def first_data_row(self) -> list[str]:
        return next((cells for _, cells in self.data_rows()), [])

    def row_above_data(self) -> tuple[int, list[str]] | None:
        """The last row of a title or header, and its line number."""
        above = deque(takewhile(lambda row: self.is_prose(row[1]), self.rows()), maxlen=1)
        return above[0] if above else None

    def is_prose(self, cells: list[str]) -> bool:
        """Whether a row is a title, a header or a comment, and not data with a slip in it."""
        # Split at spaces, a title such as "Camera counts 2024" has numbers of its own.
        is_title = self.is_spaced and not (
            any(map(is_number, cells[:2])) or all(map(is_number, cells[-2:]))
        )
        return is_title or not any(map(is_number, cells)) or is_comment(cells)

    def numbers(self, cells: Sequence[str]) -> list[float]:
        """The cells' values, with either decimal mark. A bad cell raises BadValue."""
        text = "".join(cells)
        if "." not in text or self._decimal_mark == ".":  # No cell is in doubt, so try all at once.
            with suppress(ValueError):
                if math.isfinite(sum(values := list(map(float, cells)))):
                    return values
        return [self._number(cell) for cell in cells]

    def _number(self, cell: str) -> float:
        if ("." in cell or "," in cell) and is_number(cell):
            doubtful = _PERHAPS_THOUSANDS.fullmatch(cell)
            if doubtful and doubtful[1] != self._decimal_mark:
                raise BadValue(
                    f"in {cell!r}, the {doubtful[1]!r} may mark decimals or thousands. "
                    "Save the numbers with two decimals and no thousands separator."
                )
            cell = cell.replace(",", ".")
        return finite(cell)

    @cached_property
    def _decimal_mark(self) -> str | None:
        """The mark of the first number that leaves no doubt, or the one usual for the delimiter."""
        for _, cells in self.rows():
            for cell in cells:
                mark = "," if "," in cell else "."
                if mark in cell and is_number(cell) and not _PERHAPS_THOUSANDS.fullmatch(cell):
                    return mark
        return _USUAL_DECIMAL_MARK.get(self._delimiter)

    def _lines(self) -> Iterator[str]:
        # Lazily, since splitlines or StringIO would hold a large file several times over.
        return (match[0] for match in _LINE.finditer(self._text))


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_comment(cells: list[str]) -> bool:
    # With the space, since a spreadsheet's #DIV/0! is no comment.
    return cells[0] == "#" or cells[0].startswith("# ")


def _choose_delimiter(lines: list[str]) -> str:
    lines = [re.sub(r'"[^"]*"', "_", line) for line in lines]
    if any("\t" in line and _delimiter_of(line) == " " for line in lines):
        return " "  # Tabs and spaces are mixed.
    # A tie goes to the later line, since the first may be a title.
    votes = Counter(filter(None, map(_delimiter_of, reversed(lines))))
    return max(votes, key=votes.__getitem__, default=" ")


def _delimiter_of(line: str) -> str | None:
    mark = next((mark for mark in ";\t|, " if mark in line), None)
    return " " if mark == " " or (" " in line and _SPACED_NUMBERS.fullmatch(line)) else mark
