"""predictions.jsonl: a line a frame, from which an interrupted run can go on."""

import json
import logging
import os
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmdpd.errors import SUMMARY, InputError
from mmdpd.formats.files import GrowingFile, replacing
from mmdpd.formats.sources import Frame, Source
from mmdpd.heads import Heads

NAME = "predictions.jsonl"
FORMAT_VERSION = 1

_Key = tuple[str, int | None]  # A file's absolute path, and a frame's index.
_summary = logging.getLogger(SUMMARY)


@dataclass(frozen=True)
class Settings:
    """All that shapes a frame's result, beside its pixels."""

    model: dict[str, Any]
    regions: list[list[list[float]]]
    stride: int

    def check(self, record: dict[str, Any], path: Path) -> None:
        """Refuse to go on from a record that was made otherwise."""
        model = record.get("model", self.model)
        then_and_now = {
            "--model": (model["sha256"], self.model["sha256"]),
            "--min-score": (model["min_score"], self.model["min_score"]),
            "--fast": (model["fast"], self.model["fast"]),
            "--region": (record.get("regions", self.regions), self.regions),
            "--stride": (record.get("stride", self.stride), self.stride),
        }
        for option, (then, now) in then_and_now.items():
            if then != now:
                raise InputError(
                    f"{path}: was begun with another {option} "
                    f"({model['name'] if option == '--model' else then}). Resume with the same, "
                    "or choose another --out."
                )


class Journal:
    """Appends each frame's record, and recalls those of an earlier run if it is to `resume`."""

    def __init__(
        self, folder: Path, settings: Settings, sources: Sequence[Source], resume: bool
    ) -> None:
        self.path, self.settings = folder / NAME, settings
        self.offsets: dict[_Key, int] = {}  # Of each earlier frame's line.
        self.has_repeats = False
        length = self._survey(sources) if resume and self.path.exists() else 0
        self.file = GrowingFile(self.path, keep=length)

    def recall(self, frame: Frame) -> Heads | None:
        """A frame's recorded heads, unless its picture has changed since."""
        if (offset := self.offsets.get(_key(frame.source.path, frame.index))) is None:
            return None
        with self.path.open("rb") as file:
            file.seek(offset)
            record = json.loads(file.readline())
        if record.get("crc32", checksum := _checksum(frame)) != checksum:
            self.has_repeats = True
            return None
        return Heads(record["points"], record.get("sizes"), scores=record["scores"])

    def write(self, frame: Frame, heads: Heads, region_counts: Sequence[int]) -> None:
        record: dict[str, Any] = dict(version=FORMAT_VERSION, image=str(frame.source.path))
        if frame.time is not None:
            record.update(frame=frame.index, time=round(frame.time, 3), stride=self.settings.stride)
        record.update(width=frame.size_wh[0], height=frame.size_wh[1], count=len(heads))
        for name in ("points", "scores", "sizes"):
            if (column := getattr(heads, name)) is not None:
                record[name] = column.tolist()
        record.update(regions=self.settings.regions, region_counts=region_counts)
        record.update(model=self.settings.model, crc32=_checksum(frame))
        self.file.append(json.dumps(record, ensure_ascii=False) + "\n")

    def close(self) -> None:
        self.file.close()
        if self.has_repeats:  # A frame's later line takes the place of its earlier one.
            lines = {key: line for key, _, line in self._lines()}
            with replacing(self.path) as scratch:
                scratch.write_bytes(b"".join(lines.values()))

    def _survey(self, sources: Sequence[Source]) -> int:
        """Check and index the earlier run's lines. Returns their length in bytes."""
        files = {_key(source.path, None)[0] for source in sources}
        length = unknown = 0
        for key, record, line in self._lines():
            self.settings.check(record, self.path)
            if key[0] not in files:
                raise InputError(
                    f"{self.path}: has results for {record['image']}, which is not among these "
                    "inputs. Resume with the same paths, from the same folder."
                )
            self.has_repeats |= key in self.offsets
            self.offsets[key] = length
            length += len(line)
            unknown += "model" not in record
        if unknown:
            message = "%s: the %d lines that name no model or region were kept as they are."
            _summary.warning(message, self.path, unknown)
        return length

    def _lines(self) -> Iterator[tuple[_Key, dict[str, Any], bytes]]:
        """The whole lines. A process that was killed may have left part of one more."""
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if not line.endswith(b"\n"):
                    return
                try:
                    record = json.loads(line)
                    key = _key(record["image"], record.get("frame"))
                    is_ours = record["version"] == FORMAT_VERSION and "points" in record
                except ValueError, LookupError, TypeError:
                    is_ours = False
                if not is_ours:
                    raise InputError(
                        f"{self.path}, line {number}: is no result that this version of mmdpd "
                        "can read. Delete the line, or choose another --out."
                    )
                yield key, record, line


def _key(path: str | Path, index: int | None) -> _Key:
    return os.path.normpath(Path(path).absolute()), index


def _checksum(frame: Frame) -> int:
    return zlib.crc32(frame.pixels.ravel().data)
