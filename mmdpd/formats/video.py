"""Video files, a frame at a time."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import av.logging
import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.images import check_pixel_limit

VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()  # noqa: SIM905
)
# Named, because FFmpeg goes by content, and its playlist formats open other files and URLs.
_CONTAINERS = "mov,avi,matroska,asf,flv,mpeg,mpegts,mpegvideo,ogg,h264,hevc,m4v"
_MILLISECOND = Fraction(1, 1000)

av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").addHandler(logging.NullHandler())  # Faults get our own messages.


def read_video(path: Path, stride: float = 1) -> Iterator[tuple[int, float, np.ndarray]]:
    """Every `stride`-th frame's index, time in seconds, and upright RGB pixels.

    A damaged or cut-off file gives its frames up to the fault, and then an InputError.
    """
    with _open(path) as (container, video):
        rate = video.guessed_rate or 25
        index, start, end = 0, None, 0.0
        for packet in _whole_packets(path, container):
            if (stamp := packet.dts if packet.pts is None else packet.pts) is not None:
                end = max(end, float((stamp + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index != video.index:
                continue
            for frame in packet.decode():
                if frame.is_corrupt:
                    raise InputError(f"{path}: cut off or damaged at frame {index}.")
                time = float(index / rate) if frame.time is None else frame.time
                start = time if start is None else start
                if index // stride > (index - 1) // stride:
                    yield index, time - start, _as_shown(frame, video)
                index += 1
        stated = _stated_seconds(container, video)
        if not index or _ends_abruptly(container) or end < stated - max(0.1, 2 / rate):
            raise InputError(f"{path}: cut off after {index} frames.")


def count_frames(path: Path) -> int:
    """About how many frames a video has, by its header or, if that is silent, its packets."""
    with _open(path) as (container, video):
        stated = round(_stated_seconds(container, video) * (video.guessed_rate or 25))
        return video.frames or stated or sum(packet.size > 0 for packet in container.demux(video))


class VideoWriter:
    """An H.264 file that browsers and slides play, with each frame at its own time."""

    def __init__(self, path: Path, size_wh: tuple[int, int]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.container = av.open(str(path.absolute()), "w", format="mp4")
        self.stream = self.container.add_stream(
            "libx264", options=dict(preset="veryfast", crf="20")
        )
        codec = self.stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in size_wh)
        codec.pix_fmt, codec.time_base = "yuv420p", _MILLISECOND
        self.last_stamp = -1

    def write(self, pixels: np.ndarray, time: float) -> None:
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
        self.last_stamp = max(self.last_stamp + 1, round(time / _MILLISECOND))
        frame.pts, frame.time_base = self.last_stamp, _MILLISECOND
        self.container.mux(self.stream.encode(frame))

    def close(self) -> None:
        self.container.mux(self.stream.encode())
        self.container.close()


@contextmanager
def _open(path: Path) -> Iterator[tuple[Any, Any]]:
    try:
        options = dict(format_whitelist=_CONTAINERS)
        with av.open(str(path.absolute()), options=options) as container:
            video = container.streams.best("video")
            if not isinstance(video, av.VideoStream) or video.codec_context is None:
                raise InputError(f"{path}: has no video that can be decoded.")
            check_pixel_limit(path, video.codec_context.width, video.codec_context.height)
            yield container, video
    except av.FFmpegError as error:
        raise InputError(f"{path}: cut off, damaged or not a video ({error.strerror}).") from error


def _whole_packets(path: Path, container: Any) -> Iterator[Any]:
    """The packets up to the first fault. Some readers skip past damage, and only log it."""
    packets = container.demux()
    while True:
        with av.logging.Capture() as log:
            packet = next(packets, None)
        complained = any(name == container.format.name for _, name, _ in log)
        if complained or (packet is not None and packet.is_corrupt):
            raise InputError(f"{path}: cut off or damaged part of the way through.")
        if packet is None:
            return
        yield packet


def _as_shown(frame: Any, video: Any) -> np.ndarray:
    """Upright, and with square pixels."""
    width = round(frame.width * min(video.sample_aspect_ratio or 1, 4)) or 1
    pixels = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))


def _ends_abruptly(container: Any) -> bool:
    """For the containers whose stated length doesn't give a cut away."""
    if container.format.name == "mpegts":  # Its packets have one of three sizes.
        return all(container.size % packet for packet in (188, 192, 204))
    # FFmpeg withholds the duration of a WMV that is shorter than its header says.
    return container.format.name == "asf" and container.duration is None


def _stated_seconds(container: Any, video: Any) -> float:
    if container.format.name == "avi":  # FFmpeg shortens its duration to fit what is left.
        return float(video.frames * video.time_base)
    return (container.duration or 0) / av.time_base
