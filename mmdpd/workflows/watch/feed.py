"""A video, a folder of frames, a stream or a device, as frames in time."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.camera import same_proportions
from mmdpd.formats.sources import Source, find_sources
from mmdpd.formats.stream import Stream
from mmdpd.formats.stream_address import device_of, is_url

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shot:
    """A frame's index, its seconds since the first, and its RGB pixels."""

    index: int
    time: float
    pixels: np.ndarray


class Feed:
    """Opens a source and reads its first frame.

    Attributes:
        name: The source, fit to be shown.
        identity: What tells it from another source, wherever it is moved.
        length: About how many frames it has, if that is known.
        picture: The first frame.
    """

    def __init__(self, source: str | Path, fps: float | None = None, stride: int = 1) -> None:
        if not (fps is None or 0 < fps <= 1000) or stride < 1:
            raise InputError("The frames a second must be above 0, and the stride at least 1.")
        source, self.fps, self.stride = str(source), fps, stride
        self.stream: Stream | None = None
        self.length: int | None = None
        self.is_live = self.rate_is_assumed = False
        if is_url(source) or (device_of(source) and not _is_on_disk(Path(source))):
            self._open_stream(source)
        else:
            self._open_files(Path(source))

    def close(self) -> None:
        if self.stream:
            self.stream.close()

    def recorded(self, since: float, size_wh: tuple[int, int]) -> Iterator[Shot]:
        """The frames of a recording from a time on, at one size."""
        for index, seconds, pixels in self._frames:
            if seconds >= since:
                yield Shot(index, seconds, self._fitted(pixels, size_wh))

    def live(
        self,
        origin: float,
        after: tuple[int, float],
        size_wh: tuple[int, int],
        should_stop: Callable[[], bool],
    ) -> Iterator[Shot | str]:
        """The newest frames after an index and a time, timed from a POSIX time; and failures."""
        assert self.stream
        index, since = after
        for news in self.stream.newest(should_stop):
            if isinstance(news, str):
                yield news
            elif (seconds := news[0] - origin) > since:
                index += 1
                yield Shot(index, seconds, self._fitted(news[1], size_wh))

    def _open_stream(self, address: str) -> None:
        self.stream = stream = Stream(address)
        self.name = self.identity = stream.name
        self.is_live = stream.is_live
        try:
            if not self.is_live:
                self._begin(frame for frame in stream.recorded() if frame[0] % self.stride == 0)
            elif self.fps or self.stride > 1:
                raise InputError(
                    f"{self.name}: is live and keeps its own pace. Drop --fps, --stride."
                )
            else:
                self.picture = _first_picture(stream)
        except BaseException:
            stream.close()
            raise

    def _open_files(self, path: Path) -> None:
        self.name, sources = str(path), find_sources([path])
        videos = [source for source in sources if source.is_video]
        if videos and len(sources) > 1:
            raise InputError(
                f"{path}: holds {videos[0].name}. Name one video, or a folder of frames."
            )
        folders = sorted({str(source.path.parent) for source in sources})
        if len(folders) > 1:
            raise InputError(
                f"{path}: has frames in several folders. Name one, such as {folders[0]}."
            )
        self.identity = f"{sources[0].name}, {sources[0].path.stat().st_size} bytes"
        if videos:
            self.length = videos[0].length(self.stride)
            frames = videos[0].frames(self.stride)
            self._begin((frame.index or 0, frame.time or 0, frame.pixels) for frame in frames)
            return
        if not self.fps:
            logger.warning("%s: taken as 1 frame a second. State another rate with --fps.", path)
            self.rate_is_assumed = True
        self.length = math.ceil(len(sources) / self.stride)
        self._begin(_stills(sources, self.stride))

    def _begin(self, frames: Iterator[tuple[int, float, np.ndarray]]) -> None:
        if fps := self.fps:
            frames = ((index, index / fps, pixels) for index, _, pixels in frames)
        if (first := next(frames, None)) is None:
            raise InputError(f"{self.name}: has no frame that can be read.")
        self.picture, self._frames = first[2], chain([first], frames)

    def _fitted(self, pixels: np.ndarray, size_wh: tuple[int, int]) -> np.ndarray:
        height, width = pixels.shape[:2]
        if not same_proportions((width, height), size_wh):
            raise InputError(
                "{}: the frames changed from {}×{} to {}×{}, which has other proportions. "
                "Watch each view by itself.".format(self.name, *size_wh, width, height)
            )
        if (width, height) == size_wh:
            return pixels
        return cv2.resize(pixels, size_wh, interpolation=cv2.INTER_AREA)


def _is_on_disk(path: Path) -> bool:
    return path.is_dir() or path.is_file()


def _stills(sources: list[Source], stride: int) -> Iterator[tuple[int, float, np.ndarray]]:
    for index in range(0, len(sources), stride):
        try:
            yield index, index, next(sources[index].frames(1)).pixels
        except InputError as error:
            logger.warning("%s That frame is left out.", error)


def _first_picture(stream: Stream, seconds: float = 30) -> np.ndarray:
    deadline = time.monotonic() + seconds
    for news in stream.newest(lambda: time.monotonic() > deadline):
        if not isinstance(news, str):
            return news[1]
    raise InputError(f"{stream.name}: sent no picture in {seconds} seconds. Check the camera.")
