"""CSV or text, a row a head: a file an image, or one file with an image column."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import PurePath

from mmdpd.formats.labels import columns
from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.labels.columns import LAYOUTS, Columns
from mmdpd.formats.labels.source import Source
from mmdpd.formats.tables import Table, is_comment, is_number
from mmdpd.formats.text import FileError

_Rows = Iterator[tuple[int, list[str]]]


def has_header(source: Source) -> bool:
    # Any layout of boxes will do here: a doubt between them is for `read` to raise.
    return _find_header(source.table, "xywh") is not None


def read(source: Source, layout: str | None = None) -> list[Annotation]:
    table = source.table
    at, header, rows = _find_header(table, layout) or _without_header(table, layout)
    annotations: dict[str | None, Annotation] = {}
    for line, cells in rows:
        if cells == header or is_comment(cells):
            continue
        with source.entry(line):
            if len(cells) > at.count:
                raise ValueError(
                    f"{len(cells)} cells in a table of {at.count} columns. Correct the line; "
                    "with decimal commas, separate the cells by semicolons."
                )
            cells += [""] * (at.count - len(cells))
            image = None if at.image is None else cells[at.image]
            if image == "":
                raise ValueError("no image is named. Fill in the image on every row.")
            if image not in annotations:
                annotations[image] = Annotation(source.path, image, line=line if image else None)
                if at.image_size:
                    size = table.numbers([cells[column] or "0" for column in at.image_size])
                    annotations[image].state_size(*size)
            coordinates = [cells[column] for column in at.coordinates]
            if image is None or any(coordinates):  # A name alone lists an empty scene.
                shape = LAYOUTS[at.layout](*table.numbers(coordinates))
                class_name = None if at.class_name is None else cells[at.class_name]
                annotations[image].add(shape, class_name, line)
    # A file that names only the image it is called after says nothing of the others.
    names = {PurePath(image).stem for image in annotations if image}
    source.omits_empty_images = bool(names - {source.path.stem})
    return list(annotations.values()) or [Annotation(source.path)]


def _find_header(table: Table, layout: str | None) -> tuple[Columns, list[str], _Rows] | None:
    """The columns that a header names, its cells, and the rows below it."""
    rows = table.rows()
    for line, cells in rows:
        if sum(map(is_number, cells)) >= 2 and not table.is_prose(cells):
            break
        # NumPy's savetxt writes a header as a comment.
        names = cells[1:] if table.is_spaced and is_comment(cells) else cells
        with _at(table, line):
            if found := columns.from_header(names, layout):
                return found, cells, rows
    return None


def _without_header(table: Table, layout: str | None) -> tuple[Columns, list[str], _Rows]:
    line, cells = next(table.data_rows(), (0, []))
    if above := deque(takewhile(lambda row: row[0] != line, table.rows()), maxlen=1):
        above_line, names = above[0]
        # As wide as the data, it is a header, and its columns may be in any order.
        is_header = len(names) == len(cells) and not table.is_spaced and not is_comment(names)
        if not cells or (is_header and layout is None):
            raise FileError(table.path, above_line, columns.unknown_header(names))
    with _at(table, line):
        return columns.from_first_row(cells or ["0", "0"], layout), [], table.data_rows()


@contextmanager
def _at(table: Table, line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise FileError(table.path, line, str(error)) from error
