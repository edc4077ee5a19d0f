"""Predictions as tables and draft labels, written as they come."""

import csv
import json
import os
from io import StringIO
from pathlib import Path

import numpy as np

from mmdpd.formats.files import GrowingFile, replacing
from mmdpd.formats.images import write_image
from mmdpd.formats.labels import coco_document, labelme_document
from mmdpd.formats.nwpu_text import format_line
from mmdpd.formats.sources import Frame
from mmdpd.heads import Heads


class Writer:
    """Takes each frame's heads in turn, into the file or folder `name` of the output folder."""

    name: str

    def __init__(self, folder: Path) -> None:
        self.path = folder / self.name

    def write(self, frame: Frame, heads: Heads) -> None:
        raise NotImplementedError

    def has(self, frame: Frame) -> bool:
        """Whether the frame has a file of its own already, which a resumed run leaves alone."""
        return False

    def close(self) -> None:
        """Finish whatever can only be written at the end."""


class _TextWriter(Writer):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.file = GrowingFile(self.path)

    def close(self) -> None:
        self.file.close()


class NWPUWriter(_TextWriter):
    name = "nwpu.txt"

    def write(self, frame: Frame, heads: Heads) -> None:
        self.file.append(format_line(frame.stem, heads) + "\n")


class _CsvWriter(_TextWriter):
    columns: tuple[str, ...]

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # Without the BOM, Excel garbles names that aren't ASCII.
        self.file.append("\ufeff" + ",".join(["image", "frame", "time", *self.columns]) + "\r\n")

    def write_rows(self, frame: Frame, rows: list[list]) -> None:
        name = str(frame.source.path)
        if name.lstrip().startswith(("=", "+", "-", "@")):
            name = f"./{name}"  # The same file, but no formula to a spreadsheet.
        time = None if frame.time is None else round(frame.time, 3)
        csv.writer(text := StringIO()).writerows([name, frame.index, time, *row] for row in rows)
        self.file.append(text.getvalue())


class CountsCsvWriter(_CsvWriter):
    name = "counts.csv"
    columns = ("count",)

    def write(self, frame: Frame, heads: Heads) -> None:
        self.write_rows(frame, [[len(heads)]])


class PointsCsvWriter(_CsvWriter):
    name = "points.csv"
    columns = ("x", "y", "score", "head_width", "head_height")

    def write(self, frame: Frame, heads: Heads) -> None:
        sizes = np.full((len(heads), 2), None) if heads.sizes is None else heads.sizes
        rows = np.column_stack([heads.points, np.asarray(heads.scores), sizes])
        self.write_rows(frame, rows.tolist())


class LabelMeWriter(Writer):
    name = "labelme"

    def write(self, frame: Frame, heads: Heads) -> None:
        path = self._file(frame)
        image = os.path.relpath(_image_file(frame, self.path), path.parent)
        _save_json(path, labelme_document(image, frame.size_wh, heads))

    def has(self, frame: Frame) -> bool:
        return self._file(frame).exists()

    def _file(self, frame: Frame) -> Path:
        return self.path / f"{frame.stem}.json"


class CocoWriter(Writer):
    name = "coco"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.images: list[tuple[str, tuple[int, int], Heads]] = []

    def write(self, frame: Frame, heads: Heads) -> None:
        image = _image_file(frame, self.path)
        name = (
            image.relative_to(self.path).as_posix() if frame.source.is_video else frame.source.name
        )
        self.images.append((name, frame.size_wh, heads))

    def close(self) -> None:
        _save_json(self.path / "annotations.json", coco_document(self.images))


def _image_file(frame: Frame, folder: Path) -> Path:
    """The file that a label refers to. A video's frame has none until it is saved in `folder`."""
    if not frame.source.is_video:
        return frame.source.path
    path = folder / f"{frame.stem}.jpg"
    write_image(path, frame.pixels)
    return path


def _save_json(path: Path, document: dict) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document), "utf-8")
