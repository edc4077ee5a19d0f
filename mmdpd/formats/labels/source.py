"""A label file, parsed once as JSON, XML or a table, and the problems met in reading it."""

import json
from collections.abc import Iterator
from functools import cached_property
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from mmdpd.formats.labels.sequences import Numbering
from mmdpd.formats.tables import Table
from mmdpd.formats.text import BadValue, FileError, Problem, decode, read_bytes

# What comes of reading a document that isn't laid out as its format says.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError)


class XmlElement(Element):
    """An element that knows its line."""

    __slots__ = ("line",)
    line: int


class Source:
    def __init__(self, path: Path, folder_settings: dict[Path, Any]) -> None:
        self.path = path
        self.folder_settings = folder_settings  # shared by a load's files, to be read only once
        self.data = read_bytes(path)
        self.problems: list[Problem] = []
        self.numbering: Numbering | None = None  # set if the file numbers a video's frames

    @cached_property
    def json(self) -> Any:
        try:
            return json.loads(self.data)
        except (ValueError, RecursionError) as error:
            message = f"not valid JSON ({getattr(error, 'msg', error)}). Export it again."
            raise FileError(self.path, getattr(error, "lineno", None), message) from error

    @cached_property
    def xml(self) -> Any:
        """The root XmlElement. Tags lose their namespace."""

        def element(tag: str, attributes: dict[str, str]) -> XmlElement:
            made = XmlElement(tag.rpartition("}")[2], attributes)
            made.line = parser.parser.CurrentLineNumber
            return made

        parser = DefusedXMLParser(target=TreeBuilder(element))
        try:
            parser.feed(self.data)
            return parser.close()
        except DefusedXmlException as error:
            message = "declares XML entities, which are not expanded. Remove its DOCTYPE."
            raise FileError(self.path, None, message) from error
        except (ParseError, ValueError, LookupError) as error:
            line, _ = getattr(error, "position", (None, None))
            message = f"not valid XML ({error}). Export it again, in UTF-8."
            raise FileError(self.path, line, message) from error

    @cached_property
    def table(self) -> Table:
        return Table(self.path, decode(self.path, self.data))

    def has_keys(self, *keys: str) -> bool:
        return isinstance(self.json, dict) and all(key in self.json for key in keys)

    def has_column(self, name: str) -> bool:
        return any(name in _keys(cells) for _, cells in islice(self.table.rows(), 20))

    def records(self, column: str) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line number and cells by name, below the header that has this column."""
        rows = dropwhile(lambda row: column not in _keys(row[1]), self.table.rows())
        header = _keys(next(rows)[1])
        return ((line, dict(zip(header, cells, strict=False))) for line, cells in rows)

    def leave_out(self, reason: str, line: int | None = None) -> None:
        """Note an entry that is well formed, but marks no head."""
        self.problems.append(Problem(self.path, line, f"{reason}: left out.", "no-head", "warning"))

    def entry(self, line: int | None = None, name: str = "") -> _Entry:
        """A block that reads one entry. If that is malformed, it is noted and reading goes on."""
        return _Entry(self, line, name)


class _Entry:
    # Not a generator function, which would take three times as long for each of millions of rows.
    def __init__(self, source: Source, line: int | None, name: str) -> None:
        self.source, self.line, self.name = source, line, name

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, MALFORMED):
            return False
        message = f"{self.name}: {explain(error)}" if self.name else explain(error)
        self.source.problems.append(Problem(self.source.path, self.line, message))
        return True


def explain(error: Exception) -> str:
    if isinstance(error, BadValue):
        return str(error)
    if isinstance(error, KeyError):
        return f"{error} is missing. Add it, or export the labels again."
    return "a value is of the wrong kind or length for this format. Export the labels again."


def _keys(cells: list[str]) -> list[str]:
    return [cell.lstrip("#").casefold().replace(" ", "_") for cell in cells]
