"""The label formats by name, and reading one file in whichever of them it is."""

import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mmdpd.errors import InputError
from mmdpd.formats.labels import (
    cclabeler,
    coco,
    cvat,
    jhu,
    labelme,
    mat,
    nwpu,
    table,
    via,
    voc,
    yolo,
)
from mmdpd.formats.labels.annotation import Annotation, to_heads
from mmdpd.formats.labels.columns import LAYOUTS
from mmdpd.formats.labels.source import MALFORMED, Source, explain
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
    _Reader("via", (".json",), via.read_json, via.recognise_json),
    _Reader("mat", (".mat",), mat.read),
    _Reader("via", _TEXT, via.read_csv, via.recognise_csv),
    _Reader("csv", _TEXT, table.read, table.has_header),
    _Reader("yolo", _TEXT, yolo.read, yolo.recognise),
    _Reader("jhu", _TEXT, jhu.read, jhu.recognise),
    _Reader("csv", _TEXT, table.read),
    *(_Reader(layout, _TEXT, partial(table.read, layout=layout)) for layout in LAYOUTS),
]
# Named, these are read as that format whatever they look like, since bare numbers look alike.
_BARE_NUMBERS = {"csv", "yolo", "jhu", *LAYOUTS}
FORMATS = tuple(dict.fromkeys(reader.name for reader in _READERS))


class LabelFile(NamedTuple):
    path: Path
    format: str | None  # None for an empty file
    annotations: list[Annotation]
    problems: list[Problem]
    omits_empty_images: bool


def label_suffixes(format: str | None) -> set[str]:
    return {suffix for reader in _readers(format) for suffix in reader.suffixes}


def read_file(path: Path, format: str | None, folder_settings: dict[Path, Any]) -> LabelFile:
    """Bad entries are listed as problems; a file that can't be read at all raises FileError."""
    source = Source(path, folder_settings)
    if not source.data.removeprefix(b"\xef\xbb\xbf").strip():
        return LabelFile(path, None, [Annotation(path)], [], omits_empty_images=False)
    try:
        for reader in _readers(format):
            fits = path.suffix.lower() in reader.suffixes
            if format in _BARE_NUMBERS or (fits and reader.recognise(source)):
                found = reader.read(source)
                return LabelFile(
                    path, reader.name, found, source.problems, source.omits_empty_images
                )
    except MALFORMED as error:
        raise FileError(path, None, explain(error)) from error
    expected = format or f"any of the formats {', '.join(FORMATS)}"
    raise FileError(path, None, f"not labels in {expected}. Export them in one that is read.")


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
