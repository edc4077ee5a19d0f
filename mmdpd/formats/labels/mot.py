"""MOTChallenge text, as in Head Tracking 21: one file for a video, whose frames count from 1.

A row is `frame, id, left, top, width, height`, and then `counts, class, visibility` in ground truth
or `confidence, x, y, z` in the form of 2015.
"""

from mmdpd.formats.labels.annotation import Annotation, Shape
from mmdpd.formats.labels.classes import read_class_list
from mmdpd.formats.labels.columns import column_name, find_roles
from mmdpd.formats.labels.sequences import Numbering
from mmdpd.formats.labels.source import Source
from mmdpd.formats.tables import is_number
from mmdpd.formats.text import BadValue, FileError

_BOX_NAMES = (("left", "x"), ("top", "y"), ("w",), ("h",))
_FLAG_NAMES = {"conf", "confidence", "flag", "notignored", "consider", "considered", "active"}


def recognise(source: Source) -> bool:
    cells = source.table.first_data_row()
    is_named = source.path.stem.casefold() in ("gt", "det")
    if len(cells) < 6 or not all(map(is_number, cells[:6])):
        return False
    if header := _header(source):
        # Under a bare `x, y, w, h`, other programs write a box's centre.
        is_plain = len(header) == 6 and "left" not in find_roles(header)
        return _names_a_track(header) and (is_named or not is_plain)
    if not all(map(is_number, cells)):
        return False
    frame, track, _, _, width, height, *rest = source.table.numbers(cells)
    is_truth = len(rest) == 3 and rest[0] in (0, 1) and rest[1].is_integer() and rest[2] <= 1
    is_2015 = len(rest) == 4 and rest[3] in (-1, 0)
    is_box = frame.is_integer() and track.is_integer() and min(width, height) > 1
    return is_box and (is_named or is_truth or (is_2015 and rest[0] <= 1))


def read(source: Source) -> list[Annotation]:
    if source.path.name.casefold() == "det.txt":
        message = "holds a detector's boxes, not labels. Use gt.txt."
        raise FileError(source.path, None, message, "no-table")
    table = source.table
    flag_at, class_at = _extra_columns(_header(source), len(table.first_data_row()))
    names = dict(enumerate(read_class_list(source.path.parent), 1))
    frames: dict[float, Annotation] = {}
    for line, cells in table.data_rows():
        with source.entry(line):
            if len(cells) < 6 or not (frame := table.numbers(cells[:1])[0]).is_integer():
                raise BadValue("expected `frame, id, left, top, width, height`. Correct the line.")
            if frame not in frames:
                frames[frame] = Annotation(source.path, f"frame {frame:.0f}", line=line)
            flag, class_id = (
                cells[at] if at and at < len(cells) else "" for at in (flag_at, class_at)
            )
            if flag and table.numbers([flag]) == [0]:
                source.leave_out("the box is marked as one to ignore", line)
                continue
            class_name: object = class_id
            if is_number(class_id):
                number = int(table.numbers([class_id])[0])
                class_name = names.get(number, number) if number >= 0 else None
            frames[frame].add(Shape.from_corner(*table.numbers(cells[2:6])), class_name, line)
    source.numbering = Numbering(first=1)
    return list(frames.values())


def _header(source: Source) -> list[str]:
    above = source.table.row_above_data()
    names = [name for name in above[1] if name != "#"] if above else []
    return names if len(names) >= 6 and "w" in find_roles(names) else []


def _names_a_track(header: list[str]) -> bool:
    is_box = all(
        find_roles([name]).keys() & set(roles)
        for name, roles in zip(header[2:6], _BOX_NAMES, strict=True)
    )
    frame, track = map(column_name, header[:2])
    is_track = track in ("id", "track", "trackid", "objectid", "objid", "personid", "targetid")
    return is_box and is_track and frame.startswith("frame")


def _extra_columns(header: list[str], width: int) -> tuple[int | None, int | None]:
    """Where the flag that a box counts is, and its class."""
    if not header:
        return 6, (7 if width < 10 else None)
    flags = [at for at, name in enumerate(header) if column_name(name) in _FLAG_NAMES]
    return next(iter(flags), None), find_roles(header).get("class")
