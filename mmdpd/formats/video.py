"""Video files, a frame at a time."""

import logging
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer

from mmdpd.errors import SUMMARY, InputError
from mmdpd.formats.containers import has_joins, open_video, stated_seconds, whole_packets
from mmdpd.formats.depth import to_8_bits
from mmdpd.formats.files import make_folder, naming

_MILLISECOND = Fraction(1, 1000)
_summary = logging.getLogger(SUMMARY)


def read_video(path: Path, stride: float = 1) -> Iterator[tuple[int, float, np.ndarray]]:
    """Every `stride`-th frame's index, time in seconds, and upright RGB pixels.

    Times start at 0 and never go back. A damaged or cut-off file gives its frames up to the fault,
    and then an InputError.
    """
    with open_video(path) as (container, video):
        step = 1 / float(video.guessed_rate or 25)
        time, start = -step, 0.0
        for index, frame in enumerate(_whole_frames(path, container, video)):
            stamp = start + time + step if frame.time is None else frame.time
            if not index or (stamp - start <= time and has_joins(container)):
                start = stamp - (time + step)  # A recording's clock may start anywhere.
            time = max(time, stamp - start)
            if index // stride > (index - 1) // stride:
                yield index, max(time, 0.0), as_shown(frame, video)


def count_frames(path: Path) -> int:
    """About how many frames a video has, by its header or, if that is silent, its packets."""
    with open_video(path) as (container, video):
        stated = round(stated_seconds(container, video) * (video.guessed_rate or 25))
        return video.frames or stated or sum(packet.size > 0 for packet in container.demux(video))


def as_shown(frame: Any, video: Any) -> np.ndarray:
    """A decoded frame's RGB with square pixels, turned and mirrored as its display matrix says."""
    width = round(frame.width * min(video.sample_aspect_ratio or 1, 4)) or 1
    is_deep = frame.format.components[0].bits >= 16 and (
        frame.format.is_rgb or len(frame.format.components) < 3
    )
    layout = "rgb48le" if is_deep else "rgb24"
    pixels = to_8_bits(frame.to_ndarray(format=layout, width=width, height=frame.height))
    # `frame.side_data` would tie the frame into a cycle, and keep it in memory.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is not None:
        x_from_x, y_from_x, _, x_from_y, y_from_y, *_ = np.frombuffer(bytes(matrix), np.int32)
        across, down = x_from_x, y_from_y
        if abs(y_from_x) > abs(x_from_x):
            pixels, across, down = pixels.swapaxes(0, 1), x_from_y, y_from_x
        pixels = pixels[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
    return np.ascontiguousarray(pixels)


def _whole_frames(path: Path, container: Any, video: Any) -> Iterator[Any]:
    # A recording that was begun between two keyframes has nothing to show until the next.
    count, early, has_begun = 0, 0, False
    for packet in whole_packets(path, container, video):
        has_begun |= packet.is_keyframe
        early += not has_begun
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if has_begun:
                raise
            continue
        for frame in frames:
            if not frame.is_corrupt:
                count, has_begun = count + 1, True
                yield frame
            elif has_begun:
                raise InputError(f"{path}: cut off or damaged at frame {count}.")
    if not count:
        raise InputError(f"{path}: cut off before its first frame.")
    if early:
        _summary.warning("Passed over, as before its first keyframe: the start of %s.", path)


class VideoWriter:
    """An H.264 file that browsers and slides play, with each frame at its own time."""

    def __init__(self, path: Path, size_wh: tuple[int, int]) -> None:
        make_folder(path.parent)
        self.path = path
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
        with naming(self.path):
            self.container.mux(self.stream.encode(frame))

    def close(self) -> None:
        with naming(self.path), self.container:
            self.container.mux(self.stream.encode())
