"""The images and video frames behind a list of files and folders."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from mmdpd.errors import SUMMARY, InputError
from mmdpd.formats.containers import has_several_frames, is_video
from mmdpd.formats.files import list_folder
from mmdpd.formats.images import IMAGE_SUFFIXES, image_kind, read_image
from mmdpd.formats.jpeg import may_be_motion_jpeg
from mmdpd.formats.video import count_frames, read_video

_NOT_READ = {
    "other": "Passed over, as neither image nor video",
    "pages": "Passed over the pages after the first",
}
_MOST_NAMED = 5  # Of the files with one suffix.
_summary = logging.getLogger(SUMMARY)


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
    is_video: bool = False

    def length(self, stride: int) -> int:
        """About how many frames it will give."""
        try:
            return max(1, -(-count_frames(self.path) // stride)) if self.is_video else 1
        except InputError:  # Reported when it is read.
            return 1

    def frames(self, stride: float) -> Iterator[Frame]:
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


def find_sources(paths: Sequence[Path], unopened: Collection[str] = ()) -> list[Source]:
    """Each image and video once, in the order given. What is passed over goes to the summary.

    A file that is missing or damaged is listed too, and is reported when it is read. One with
    an `unopened` suffix is passed over unseen.
    """
    files: dict[Path, Path] = {}
    set_aside: list[Path] = []
    for path in paths:
        found, hidden = list_folder(path) if path.is_dir() else ([path], [])
        set_aside += hidden
        for file in found:
            files.setdefault(Path(os.path.normpath(file.absolute())), file)
    kinds = {
        file: "other" if file.suffix.lower() in unopened else _kind(file) for file in files.values()
    }
    _mention("Passed over, as hidden or earlier results", [p for p in set_aside if p not in kinds])
    for kind, what in _NOT_READ.items():
        _mention(what, [file for file in kinds if kinds[file] == kind])
    files = {place: file for place, file in files.items() if kinds[file] != "other"}
    if not any(map(Path.exists, files)):
        cause = "no such file or folder" if files else "no images or videos there"
        raise InputError(f"{', '.join(map(str, files.values() or paths))}: {cause}.")
    root = os.path.commonpath([file.parent for file in files])
    names = [file.relative_to(root) for file in files]
    stems = [name.with_suffix("").as_posix() for name in names]
    uses = Counter(map(str.casefold, stems))
    return [
        Source(
            path,
            name.as_posix(),
            stem if uses[stem.casefold()] == 1 else name.as_posix(),
            kinds[path] == "video",
        )
        for path, name, stem in zip(files.values(), names, stems, strict=True)
    ]


def _kind(path: Path) -> Literal["image", "pages", "video", "other"]:
    if not path.is_file():
        return "other" if path.exists() else "image"
    is_named_as_image = path.suffix.lower() in IMAGE_SUFFIXES
    if (image := image_kind(path)) is None:
        return "video" if is_video(path) else "image" if is_named_as_image else "other"
    if image.has_more and image.format in ("AVIF", "HEIF", "TIFF"):
        return "pages"
    is_animation = image.has_more and image.format in ("GIF", "PNG", "WEBP")
    # Motion JPEG starts as a photo does, and a photo may have more JPEGs after its own.
    may_be_stream = image.format == "JPEG" and (not is_named_as_image or may_be_motion_jpeg(path))
    return "video" if (is_animation or may_be_stream) and has_several_frames(path) else "image"


def _mention(what: str, paths: Sequence[Path]) -> None:
    """Name the files, so that one lost video stands out among a thousand label files."""
    by_suffix = defaultdict(list)
    for path in paths:
        by_suffix[path.suffix.lower()].append(str(path))
    groups = [
        f"{first} and {len(rest):,} like it"
        if len(rest) >= _MOST_NAMED
        else ", ".join([first, *rest])
        for first, *rest in by_suffix.values()
    ]
    if groups:
        _summary.warning("%s: %s.", what, ", ".join(groups))
