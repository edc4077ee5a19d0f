"""YOLO text: a file an image, and for a head its class and a box or an outline, in fractions."""

from pathlib import Path
from typing import Any

import yaml

from mmdpd.formats.labels.annotation import Annotation, Frame, Shape
from mmdpd.formats.labels.source import Source
from mmdpd.formats.tables import is_number
from mmdpd.formats.text import FileError, decode, read_bytes

_NAME_LISTS = ("classes.txt", "obj.names", "classes.names", "_darknet.labels")
_MAX_FRACTION = 1.5  # A box may overhang the image, but a larger number is in pixels.


def recognise(source: Source) -> bool:
    cells = source.table.first_data_row()
    if len(cells) < 5 or not all(map(is_number, cells)):
        return False
    class_id, *values = (float(cell.replace(",", ".")) for cell in cells)
    return class_id.is_integer() and max(values) <= _MAX_FRACTION


def read(source: Source) -> list[Annotation]:
    folder = source.path.absolute().parent
    if folder not in source.folder_settings:
        source.folder_settings[folder] = _settings(folder)
    settings = source.folder_settings[folder]
    if "kpt_shape" in settings:
        raise ValueError("holds poses, whose boxes aren't heads. Export them as COCO keypoints.")
    names = settings.get("names", {})
    names = dict(enumerate(names)) if isinstance(names, list) else names
    annotation = Annotation(source.path, frame=Frame.FRACTIONS)
    for line, cells in source.table.data_rows():
        with source.entry(line):
            class_id, *values = source.table.numbers(cells)
            if not class_id.is_integer() or max(values, default=0) > _MAX_FRACTION:
                raise ValueError(
                    "expected a class number, then fractions of the image. Correct it."
                )
            annotation.add(_shape(values), names.get(class_id, int(class_id)), line)
    source.omits_empty_images = True
    return [annotation]


def _shape(values: list[float]) -> Shape:
    if len(values) in (4, 5):  # A fifth is a confidence.
        return Shape.centred(*values[:4])
    if len(values) < 6 or len(values) % 2:
        raise ValueError("expected `class x y w h`, or a class and an outline. Correct the line.")
    return Shape.around(zip(values[::2], values[1::2], strict=True))


def _settings(folder: Path) -> dict[str, Any]:
    """The nearest list of class names or data.yaml, up to two folders above the labels."""
    for parent in (folder, folder.parent, folder.parent.parent):
        for path in (parent / name for name in _NAME_LISTS):
            if path.is_file():
                return {"names": decode(path, read_bytes(path)).splitlines()}
        for path in sorted([*parent.glob("*.yaml"), *parent.glob("*.yml")]):
            try:
                settings = yaml.safe_load(read_bytes(path))
            except (yaml.YAMLError, FileError):
                continue  # Perhaps another program's. Without names, classes go by number.
            if isinstance(settings, dict) and "names" in settings:
                return settings
    return {}
