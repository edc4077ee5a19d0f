"""The images and video frames behind a list of files and folders."""

import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.files import find_files
from mmdpd.formats.images import IMAGE_SUFFIXES, read_header, read_image
from mmdpd.formats.video import VIDEO_SUFFIXES, count_frames, read_video

logger = logging.getLogger(__name__)
_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES


@dataclass(frozen=True)
class Source:
    """An image or video file.

    Attributes:
        name: Its path below the folder that holds all the sources, which no other has.
        stem: The name without its suffix, unless only that tells it from another.
    """

    path: Path
    name: str
    stem: str

    @property
    def is_video(self) -> bool:
        return self.path.suffix.lower() in VIDEO_SUFFIXES

    def length(self, stride: int) -> int:
        """About how many frames it will give."""
        try:
            return max(1, -(-count_frames(self.path) // stride)) if self.is_video else 1
        except InputError:  # Reported when it is read.
            return 1

    def frames(self, stride: float) -> Iterator["Frame"]:
        if self.is_video:
            for index, time, pixels in read_video(self.path, stride):
                yield Frame(self, pixels, index, time)
        else:
            yield Frame(self, read_image(self.path))


@dataclass(frozen=True)
class Frame:
    """An image, or with an `index` and a `time` in seconds, a frame of a video."""

    source: Source
    pixels: np.ndarray
    index: int | None = None
    time: float | None = None

    @property
    def stem(self) -> str:
        """A relative path, without a suffix, for files that are made from it."""
        return self.source.stem + ("" if self.index is None else f"/{self.index:06d}")

    @property
    def size_wh(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """Each image and video once, in the order given."""
    files: dict[Path, Path] = {}
    for path in paths:
        if path.is_dir():
            found = [file for file in find_files(path, _SUFFIXES) if not _is_script(file)]
        else:
            found = [path] if _is_media(path) else []
        for file in found:
            files.setdefault(Path(os.path.normpath(file.absolute())), file)
    if not any(map(Path.exists, files)):
        cause = "no such file or folder" if files else "no images or videos there"
        raise InputError(f"{', '.join(map(str, files.values() or paths))}: {cause}.")
    root = os.path.commonpath([file.parent for file in files])
    names = [file.relative_to(root) for file in files]
    stems = [name.with_suffix("").as_posix() for name in names]
    uses = Counter(map(str.casefold, stems))
    return [
        Source(path, name.as_posix(), stem if uses[stem.casefold()] == 1 else name.as_posix())
        for path, name, stem in zip(files.values(), names, stems, strict=True)
    ]


def _is_script(path: Path) -> bool:
    """TypeScript shares two suffixes with MPEG streams, whose first packet holds zero bytes."""
    if path.suffix.lower() not in (".ts", ".mts") or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"\0" not in file.read(4096)


def _is_media(path: Path) -> bool:
    """Whether to read a file that was named. One that is missing is reported on reading."""
    if path.suffix.lower() in _SUFFIXES or not path.exists():
        return True
    try:
        read_header(path)
    except InputError:
        logger.warning("%s: passed over, as it is neither an image nor a video.", path)
        return False
    return True
