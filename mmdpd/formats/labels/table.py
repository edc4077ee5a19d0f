"""CSV or text, a row a head: a file an image, or one file with an image column."""

from collections.abc import Iterator
from contextlib import contextmanager

from mmdpd.formats.labels import columns
from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.labels.columns import LAYOUTS, Columns
from mmdpd.formats.labels.sequences import Numbering
from mmdpd.formats.labels.source import Source
from mmdpd.formats.tables import Table, is_comment, is_number
from mmdpd.formats.text import BadValue, FileError

_Rows = Iterator[tuple[int, list[str]]]


def has_header(source: Source) -> bool:
    return _find_header(source.table) is not None


def is_makesense(source: Source) -> bool:
    return columns.of_makesense(source.table.first_data_row()) is not None


def read(source: Source, layout: str | None = None) -> list[Annotation]:
    table = source.table
    if found := _find_header(table):
        header_line, header = found
        rows = _below(table, header_line)
        with _at(table, header_line):
            at = columns.from_header(header, next(_below(table, header_line), (0, []))[1], layout)
    else:
        at, header, rows = _without_header(table, layout), [], table.data_rows()
    annotations: dict[str | None, Annotation] = {}
    for line, cells in rows:
        if cells == header or is_comment(cells):
            continue
        with source.entry(line):
            if len(cells) > at.count:
                raise BadValue(
                    f"{len(cells)} cells in a table of {at.count} columns. Correct the line; "
                    "with decimal commas, separate the cells by semicolons."
                )
            cells += [""] * (at.count - len(cells))
            image = None if at.image is None else cells[at.image]
            if image == "":
                raise BadValue("no image is named. Fill in the image on every row.")
            if image not in annotations:
                annotations[image] = Annotation(source.path, image, line=line if image else None)
                if at.image_size:
                    size = table.numbers([cells[column] or "0" for column in at.image_size])
                    annotations[image].state_size(*size)
            coordinates = [cells[column] for column in at.coordinates]
            if image is None or any(coordinates):  # A name alone lists an empty scene.
                shape = LAYOUTS[at.layout].shape(*table.numbers(coordinates))
                class_name = None if at.class_name is None else cells[at.class_name]
                annotations[image].add(shape, class_name, line)
    if at.numbers_frames and all(str(image).isdecimal() for image in annotations):
        source.numbering = Numbering() if annotations else None
    return list(annotations.values()) or [Annotation(source.path)]


def _find_header(table: Table) -> tuple[int, list[str]] | None:
    """The line and the cells of a header that names coordinates."""
    for line, cells in table.rows():
        if sum(map(is_number, cells)) >= 2 and not table.is_prose(cells):
            break
        # NumPy's savetxt writes a header as a comment.
        names = cells[1:] if table.is_spaced and is_comment(cells) else cells
        if columns.names_coordinates(names):
            return line, names
    return None


def _below(table: Table, line: int) -> _Rows:
    return (row for row in table.rows() if row[0] > line)


def _without_header(table: Table, layout: str | None) -> Columns:
    line, cells = next(table.data_rows(), (0, []))
    if above := table.row_above_data():
        above_line, names = above
        # As wide as the data, it is a header, and its columns may be in any order.
        is_header = len(names) == len(cells) and not table.is_spaced and not is_comment(names)
        if not cells or (is_header and layout is None and not columns.of_makesense(cells)):
            raise FileError(table.path, above_line, columns.unknown_header(names))
    with _at(table, line):
        return columns.from_first_row(cells or ["0"] * LAYOUTS[layout or "points"].numbers, layout)


@contextmanager
def _at(table: Table, line: int) -> Iterator[None]:
    try:
        yield
    except BadValue as error:
        raise FileError(table.path, line, str(error)) from error
