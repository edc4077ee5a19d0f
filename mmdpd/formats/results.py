"""Predictions as text, written as they come, so that an interrupted run keeps them."""

import csv
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from mmdpd.formats.files import replacing
from mmdpd.formats.labels import coco_document, labelme_document
from mmdpd.formats.nwpu_text import format_line
from mmdpd.formats.sources import Frame
from mmdpd.heads import Heads

FORMAT_VERSION = 1


class Writer:
    """Takes each frame's heads in turn, into the file or folder `name` of the output folder."""

    name: str

    def __init__(self, folder: Path) -> None:
        self.path = folder / self.name

    def write(self, frame: Frame, heads: Heads) -> None:
        raise NotImplementedError

    def close(self) -> None:
        """Finish whatever can only be written at the end."""


class _TextWriter(Writer):
    encoding = "utf-8"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        # Line-buffered. File names need not be valid Unicode.
        self.file = self.path.open("w", 1, self.encoding, "backslashreplace", newline="")

    def close(self) -> None:
        self.file.close()


class JsonLinesWriter(_TextWriter):
    name = "predictions.jsonl"

    def write(self, frame: Frame, heads: Heads) -> None:
        width, height = frame.size_wh
        record: dict[str, Any] = dict(version=FORMAT_VERSION, image=str(frame.source.path))
        if frame.time is not None:
            record.update(frame=frame.index, time=round(frame.time, 3))
        points, scores = _rounded(heads)
        record.update(width=width, height=height, count=len(heads), points=points, scores=scores)
        self.file.write(json.dumps(record, ensure_ascii=False) + "\n")


class NWPUWriter(_TextWriter):
    name = "nwpu.txt"

    def write(self, frame: Frame, heads: Heads) -> None:
        self.file.write(format_line(frame.stem, heads) + "\n")


class _CsvWriter(_TextWriter):
    encoding = "utf-8-sig"  # Or Excel garbles names that aren't ASCII.
    columns: tuple[str, ...]

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.table = csv.writer(self.file)
        self.table.writerow(["image", "frame", "time", *self.columns])

    def write_rows(self, frame: Frame, rows: list[list]) -> None:
        name = str(frame.source.path)
        if name.lstrip().startswith(("=", "+", "-", "@")):
            name = f"./{name}"  # The same file, but no formula to a spreadsheet.
        time = None if frame.time is None else round(frame.time, 3)
        self.table.writerows([name, frame.index, time, *row] for row in rows)


class CountsCsvWriter(_CsvWriter):
    name = "counts.csv"
    columns = ("count",)

    def write(self, frame: Frame, heads: Heads) -> None:
        self.write_rows(frame, [[len(heads)]])


class PointsCsvWriter(_CsvWriter):
    name = "points.csv"
    columns = ("x", "y", "score")

    def write(self, frame: Frame, heads: Heads) -> None:
        self.write_rows(frame, [[*xy, score] for xy, score in zip(*_rounded(heads), strict=True)])


class LabelMeWriter(Writer):
    name = "labelme"

    def write(self, frame: Frame, heads: Heads) -> None:
        path = self.path / f"{frame.stem}.json"
        image = os.path.relpath(_image_file(frame, self.path), path.parent)
        _save_json(path, labelme_document(image, frame.size_wh, heads))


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
    with replacing(path) as scratch:
        Image.fromarray(frame.pixels).save(scratch, "JPEG", quality=95)
    return path


def _save_json(path: Path, document: dict) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(document), "utf-8")


def _rounded(heads: Heads) -> tuple[list, list]:
    return heads.points.round(2).tolist(), np.asarray(heads.scores).round(4).tolist()
