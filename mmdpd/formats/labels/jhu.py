"""JHU-Crowd++ text: a file an image, and `x y w h occlusion blur` for a head, from its centre."""

from mmdpd.formats.labels.annotation import Annotation, Frame, Shape
from mmdpd.formats.labels.source import Source
from mmdpd.formats.text import BadValue


def recognise(source: Source) -> bool:
    cells = source.table.first_data_row()
    is_whole = len(cells) == 6 and all(cell.lstrip("-").isdecimal() for cell in cells)
    return is_whole and cells[4] in ("1", "2", "3") and cells[5] in ("0", "1")


def read(source: Source) -> list[Annotation]:
    annotation = Annotation(source.path, frame=Frame.STORED)
    for line, cells in source.table.data_rows():
        with source.entry(line):
            if len(cells) != 6:
                raise BadValue("expected `x y w h occlusion blur`. Correct the line.")
            annotation.add(Shape.centred(*source.table.numbers(cells[:4])), line=line)
    return [annotation]
