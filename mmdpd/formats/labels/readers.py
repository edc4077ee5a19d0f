"""The label formats by name, and reading one file in whichever of them it is."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mmdpd.errors import InputError
from mmdpd.formats.labels import (
    arrays,
    cclabeler,
    coco,
    cvat,
    jhu,
    label_studio,
    labelme,
    mot,
    nwpu,
    table,
    via,
    voc,
    yolo,
)
from mmdpd.formats.labels.annotation import Annotation, to_heads
from mmdpd.formats.labels.columns import LAYOUTS
from mmdpd.formats.labels.sequences import Numbering
from mmdpd.formats.labels.source import MALFORMED, Source, explain
from mmdpd.formats.tables import Table, is_number
from mmdpd.formats.text import FileError, Problem
from mmdpd.heads import Heads

logger = logging.getLogger(__name__)

_TEXT = (".txt", ".csv", ".tsv")


class _Reader(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    read: Callable[[Source], list[Annotation]]
    recognise: Callable[[Source], bool] = lambda source: True


# A file goes to the first reader that recognises it.
_READERS = [
    _Reader("voc", (".xml",), voc.read, voc.recognise),
    _Reader("cvat", (".xml",), cvat.read, cvat.recognise),
    _Reader("coco", (".json",), coco.read, coco.recognise),
    _Reader("labelme", (".json",), labelme.read, labelme.recognise),
    _Reader("cclabeler", (".json",), cclabeler.read, cclabeler.recognise),
    _Reader("nwpu", (".json",), nwpu.read, nwpu.recognise),
    _Reader("label-studio", (".json",), label_studio.read_json, label_studio.recognise_json),
    _Reader("via", (".json",), via.read_json, via.recognise_json),
    _Reader("mat", (".mat",), arrays.read_mat),
    _Reader("npy", (".npy",), arrays.read_npy),
    _Reader("via", _TEXT, via.read_csv, via.recognise_csv),
    _Reader("label-studio", _TEXT, label_studio.read_csv, label_studio.recognise_csv),
    _Reader("mot", _TEXT, mot.read, mot.recognise),
    _Reader("csv", _TEXT, table.read, table.has_header),
    _Reader("makesense", _TEXT, table.read, table.is_makesense),
    _Reader("yolo", _TEXT, yolo.read, yolo.recognise),
    _Reader("jhu", _TEXT, jhu.read, jhu.recognise),
    _Reader("csv", _TEXT, table.read),
    *(
        _Reader(layout, suffixes, partial(read, layout=layout))
        for suffixes, read in [
            (_TEXT, table.read),
            ((".npy",), arrays.read_npy),
            ((".mat",), arrays.read_mat),
        ]
        for layout in LAYOUTS
    ),
]
# Named, these are read as that format whatever they look like, since bare numbers look alike.
_BARE_NUMBERS = {"csv", "yolo", "jhu", "mot", *LAYOUTS}
FORMATS = tuple(dict.fromkeys(reader.name for reader in _READERS))


class LabelFile(NamedTuple):
    path: Path
    format: str | None  # None for an empty file
    annotations: list[Annotation]
    problems: list[Problem]
    numbering: Numbering | None = None


def label_suffixes(format: str | None) -> set[str]:
    return {suffix for reader in _readers(format) for suffix in reader.suffixes}


def read_file(path: Path, format: str | None, folder_settings: dict[Path, Any]) -> LabelFile:
    """Bad entries are listed as problems; a file that can't be read at all raises FileError."""
    source = Source(path, folder_settings)
    # A file that the user names may have any suffix.
    suffix = path.suffix.lower() if path.suffix.lower() in label_suffixes(None) else ".txt"
    if not source.data.removeprefix(b"\xef\xbb\xbf").strip():
        if suffix in _TEXT:
            return LabelFile(path, None, [Annotation(path)], [])
        message = "is empty, which is a failed save. Save or export the labels again."
        raise FileError(path, None, message)
    try:
        return _read(source, [r for r in _readers(format) if suffix in r.suffixes], format)
    except FileError as error:
        if suffix == ".txt" and _is_prose(source):
            raise FileError(*error.args[:3], "no-table") from error
        raise


def _read(source: Source, readers: list[_Reader], format: str | None) -> LabelFile:
    try:
        for reader in readers:
            if format in _BARE_NUMBERS or reader.recognise(source):
                found = reader.read(source)
                return LabelFile(source.path, reader.name, found, source.problems, source.numbering)
    except MALFORMED as error:
        raise FileError(source.path, None, explain(error)) from error
    if format:
        raise FileError(source.path, None, f"not labels in {format}. Leave --format out.")
    message = f"not labels in any of the formats {', '.join(FORMATS)}. Export them in one of those."
    raise FileError(source.path, None, f"{message} If it holds no labels, move it away.")


def _is_prose(source: Source) -> bool:
    """Whether a text is a note or a list of names."""
    table = Table(source.path, source.data[:10_000].decode(errors="replace"))
    return sum(map(is_number, table.first_data_row())) < 2


def read_labels(path: Path, format: str) -> Heads:
    """The shapes in a file that describes one image, all as heads and just as they are stated."""
    heads = _read_all(path, format)
    if len(heads) != 1:
        raise FileError(path, None, f"describes {len(heads)} images. Give each its own file.")
    return heads[0]


def read_mall(path: Path) -> list[Heads]:
    """The heads of every frame in `mall_gt.mat`, from frame 1 on."""
    return _read_all(path, "mat")


def _read_all(path: Path, format: str) -> list[Heads]:
    file = read_file(path, format, {})
    for problem in file.problems:
        if problem.severity == "error":
            raise InputError(str(problem))
        logger.warning("%s", problem)
    return [to_heads(annotation.shapes) for annotation in file.annotations]


def _readers(format: str | None) -> list[_Reader]:
    if format is not None and format not in FORMATS:
        raise InputError(f"There is no label format {format!r}. Name one of {', '.join(FORMATS)}.")
    return [reader for reader in _READERS if format in (None, reader.name)]
