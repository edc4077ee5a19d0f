"""CSV or text, a row a head: a file an image, or one file with an image column."""

from collections.abc import Iterator
from itertools import chain

from mmdpd.formats.labels import columns
from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.labels.columns import LAYOUTS, Columns
from mmdpd.formats.labels.source import Source
from mmdpd.formats.tables import Table
from mmdpd.formats.text import FileError

_Rows = Iterator[tuple[int, list[str]]]


def has_header(source: Source) -> bool:
    for _, cells in source.table.rows():
        if not source.table.is_prose(cells):
            break
        try:
            if columns.from_header(cells, None):
                return True
        except ValueError:
            return "occlusion" not in map(str.casefold, cells)  # JHU's x and y are known.
    return False


def read(source: Source, layout: str | None = None) -> list[Annotation]:
    table = source.table
    at, header, rows = _find_columns(table, layout)
    annotations: dict[str | None, Annotation] = {}
    if at.image is None:
        annotations[None] = Annotation(source.path)
    for line, cells in rows:
        if cells == header or cells[0].startswith("#"):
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
                annotations[image] = Annotation(source.path, image, line=line)
                if at.image_size:
                    size = table.numbers(cells[column] or "0" for column in at.image_size)
                    annotations[image].state_size(*size)
            coordinates = [cells[column] for column in at.coordinates]
            if image is None or any(coordinates):  # A name alone lists an empty scene.
                shape = LAYOUTS[at.layout](*table.numbers(coordinates))
                class_name = None if at.class_name is None else cells[at.class_name]
                annotations[image].add(shape, class_name, line)
    source.omits_empty_images = at.image is not None
    return list(annotations.values())


def _find_columns(table: Table, layout: str | None) -> tuple[Columns, list[str], _Rows]:
    """The columns, the header if there is one, and the rows from there on."""
    rows = table.rows()
    line, above_line, above = 0, 0, []
    try:
        for line, cells in rows:
            if table.is_prose(cells):
                if found := columns.from_header(cells, layout):
                    return found, cells, rows
                above_line, above = line, cells
            # As wide as the data, so a header, whose columns may be in any order.
            elif len(above) == len(cells) and not above[0].startswith("#") and layout is None:
                break
            else:
                return columns.from_first_row(cells, layout), [], chain([(line, cells)], rows)
        if not above:
            return Columns(2, "points", [0, 1]), [], rows
        line = above_line
        raise columns.unknown_header(above)
    except ValueError as error:
        raise FileError(table.path, line, str(error)) from error
