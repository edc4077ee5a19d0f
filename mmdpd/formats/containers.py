"""Which files FFmpeg takes for video, and whether their packets are all there."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from mmdpd.errors import InputError
from mmdpd.formats.images import check_pixel_limit

# These open other files or addresses, or draw text as a picture.
_REFUSED = {"concat", "dash", "hls", "image2", "imf", "rtp", "rtsp", "sap", "sdp", "vobsub"}
_REFUSED |= {"adf", "bin", "idf", "tty", "xbin"}
_OPTIONS = dict(
    format_whitelist=",".join(sorted(av.formats_available - _REFUSED)),
    protocol_whitelist="file",
)
# Of a photo in these forms, FFmpeg may show only a tile or a thumbnail.
_PHOTO_BRANDS = re.compile("mif1|crx ")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]|\AYUV4MPEG2 ")
# In MPEG-TS: a program's number, and the type of its first stream.
_PROGRAM_TABLE = re.compile(rb"G[\x40-\x5f].[\x10-\x1f]\0\x02\xb0.(..).\0\0..\xf0\0(.)", re.DOTALL)
_DOUBTFUL_SCORE = 25  # Up to this, FFmpeg itself warns that it may have mistaken the format.
_JOIN_LAG = 3  # Packets between the one that FFmpeg marks at a join, and the next recording.
_MOST_UNREAD = 2**19  # Bytes after the last packet.
_MOST_OVERHEAD = 256  # Bytes between two packets.


class _NoPicture(InputError):
    """A file that opens, and holds only sound or the like."""


@contextmanager
def open_video(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream. FFmpeg's errors in the block become InputErrors."""
    try:
        if _is_text(path):
            raise InputError(f"{path}: is cut off, or text and not a video.")
        # By its name, FFmpeg might take Motion JPEG for a photo.
        format = "mjpeg" if _start_of(path).startswith(b"\xff\xd8\xff") else None
        with av.open(str(path.absolute()), "r", format, container_options=_OPTIONS) as container:
            video = container.streams.best("video")
            if (
                not isinstance(video, av.VideoStream)
                or video.disposition & Disposition.attached_pic
            ):
                raise _NoPicture(f"{path}: has no video.")
            codec, brands = video.codec_context, container.metadata.get("compatible_brands", "")
            if codec is None or codec.name == "tiff" or _PHOTO_BRANDS.search(brands):
                raise InputError(f"{path}: is in a form that can't be decoded. Convert it.")
            check_pixel_limit(path, codec.width, codec.height)
            yield container, video
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"{path}: cut off, damaged or not a video ({error.strerror}).") from error


def is_video(path: Path) -> bool:
    """Whether FFmpeg finds a picture in a file, or its name says that it is a damaged video."""
    try:
        with open_video(path) as (container, video):
            if video.codec_context.width and container.probe_score > _DOUBTFUL_SCORE:
                return True
            if path.suffix.lower()[1:] in container.format.extensions:
                return True
    except _NoPicture:
        return False
    except InputError as error:
        if isinstance(error.__cause__, PermissionError):
            return True
        if path.suffix.lower() in (".ts", ".mts") and _is_text(path):  # TypeScript.
            return False
    return _is_named_as_video(path)


def has_several_frames(path: Path) -> bool:
    """Whether two pictures of one size start the file."""
    try:
        with open_video(path) as (container, video):
            sizes = [(frame.width, frame.height) for frame in islice(container.decode(video), 2)]
    except InputError:
        return False
    return len(sizes) == 2 and sizes[0] == sizes[1]


def has_joins(container: Any) -> bool:
    """Whether the format lets recordings be joined end to end, each with its own clock."""
    return bool(container.format.flags & av.format.Flags.ts_discont.value)


def stated_seconds(container: Any, video: Any) -> float:
    """The length in the header, or 0 if FFmpeg has had to estimate it."""
    if container.format.name == "avi":  # FFmpeg shortens its duration to fit what is left.
        return float(video.frames * video.time_base)
    if has_joins(container) or container.duration_estimation_method == "bitrate":
        return 0
    return (container.duration or 0) / av.time_base


def whole_packets(path: Path, container: Any, video: Any) -> Iterator[Any]:
    """The video's packets up to the first fault, and then an InputError."""
    damaged = InputError(f"{path}: cut off or damaged part of the way through.")
    step = 1 / float(video.guessed_rate or 25)
    start = end = video_end = 0.0
    position, skipped, since_break = None, 0, 0
    spans: dict[int, list[int]] = {}  # Where each video stream's first and last packets are.
    for packet in _packets(container):
        stamp = packet.dts if packet.pts is None else packet.pts
        time = 0.0 if stamp is None else float(stamp * packet.time_base)
        until = time + float((packet.duration or 0) * (packet.time_base or 0))
        start, end = min(start, time), max(end, until)
        if packet.pos is not None:
            skipped = max(skipped, 0 if position is None else packet.pos - position)
            position = max(position or 0, packet.pos) + packet.size
            if packet.stream.type == "video":
                spans.setdefault(packet.stream.index, [packet.pos, 0])[1] = packet.pos
        if packet.stream.index != video.index:
            continue
        # Matroska's reader leaps over damage without a word: bytes and time go missing together.
        has_leapt = skipped > _MOST_OVERHEAD and time > max(video_end, step) + step / 2
        if has_leapt and "matroska" in container.format.name and video_end:
            raise damaged
        skipped, video_end = 0, max(video_end, until, time + step)
        if has_joins(container):  # A join looks like lost data, but a keyframe follows it.
            is_broken = since_break or packet.is_corrupt
            since_break = since_break + 1 if is_broken and not packet.is_keyframe else 0
            if since_break > _JOIN_LAG or (since_break and not packet.size):
                raise damaged
        elif packet.is_corrupt:
            raise damaged
        yield packet
    # Sound starts before 0 by its encoder's delay, which the stated length may include.
    missing = stated_seconds(container, video) - (end - start)
    if missing > max(0.1, 2 * step) or _ends_abruptly(path, container):
        raise InputError(f"{path}: cut off before its end.")
    if has_joins(container) and (
        _has_another_recording(container, spans.values(), position or 0) or _changes_codec(path)
    ):
        raise InputError(f"{path}: joins recordings of different kinds. Give each on its own.")


def _has_another_recording(container: Any, spans: Collection[list[int]], position: int) -> bool:
    """Whether one video stream follows another. PyAV doesn't list one that starts far in."""
    follows = any(first > last for first, _ in spans for _, last in spans)
    return follows or container.size - position > _MOST_UNREAD


def _changes_codec(path: Path) -> bool:
    """Whether an MPEG-TS program does. FFmpeg would drop what its one decoder can't read."""
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        codecs = {table.groups() for table in _PROGRAM_TABLE.finditer(data)}
    return len(codecs) > len({program for program, _ in codecs})


def _packets(container: Any) -> Iterator[Any]:
    packet = None
    try:
        for packet in container.demux():
            yield packet
    except av.InvalidDataError:  # A web camera's format stumbles over its own closing boundary.
        is_at_end = packet and container.size - (packet.pos or 0) - packet.size < _MOST_OVERHEAD
        if container.format.name != "mpjpeg" or not is_at_end:
            raise


def _ends_abruptly(path: Path, container: Any) -> bool:
    """For the containers whose stated length doesn't give a cut away."""
    if container.format.name == "mpegts":  # Its packets start with G, and come in three sizes.
        with path.open("rb") as file:
            file.seek(max(container.size - 3 * 204, 0))
            end = file.read()
        lasts = (end[-last::-size][:3] for size, last in ((188, 188), (192, 188), (204, 204)))
        return b"GGG" not in lasts
    if "matroska" in container.format.name:  # Its segment states its size, unless it was live.
        segment = re.search(rb"\x18S\x80g\x01(\0.{6})", _start_of(path), re.DOTALL)
        return segment is not None and segment.end() + int.from_bytes(segment[1]) > container.size
    # FFmpeg withholds the duration of a WMV that is shorter than its header says.
    return container.format.name == "asf" and container.duration is None


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)


def _is_text(path: Path) -> bool:
    start = _start_of(path)
    return start.startswith((b"\xff\xfe", b"\xfe\xff")) or bool(start and not _BINARY.search(start))


def _is_named_as_video(path: Path) -> bool:
    """Whether FFmpeg would write one file of video under this name."""
    sink = BytesIO()
    sink.name = f"video{path.suffix.encode('ascii', 'replace').decode()}"
    try:
        with av.open(sink, "w") as output:
            return output.default_video_codec != "none" and not output.format.no_file
    except ValueError:
        return False
