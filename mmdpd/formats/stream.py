"""Network streams and camera devices: always the newest frame, and reconnecting after a drop."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av
import av.logging
import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.images import check_pixel_limit
from mmdpd.formats.stream_address import device_of, is_url, without_secrets
from mmdpd.formats.video import as_shown

_SCHEMES = ("rtsp", "rtsps", "http", "https")
_NETWORK_OPTIONS = {
    "rtsp_transport": "tcp",  # Lost UDP packets smear the picture.
    "allowed_media_types": "video",
    "analyzeduration": "1000000",
    # Named, so that a playlist can't open local files.
    "protocol_whitelist": "http,https,httpproxy,tcp,tls,rtp,crypto",
    "format_whitelist": "rtsp,hls,mpjpeg,mjpeg,mpegts,mov,flv,matroska,avi,asf,h264,hevc,aac",
}
# In seconds.
_OPEN_TIMEOUT, _READ_TIMEOUT, _RETRY, _POLL = 10.0, 5.0, 1.0, 0.2
_PLAYLIST_TIMEOUT = 30.0  # HLS is silent between its segments.
_JITTER = 0.5  # How much earlier than its arrival the camera's clock may date a frame.
_MOST_PACKETS = 3000  # For a camera that sends no key frames.


class _Arrival(NamedTuple):
    packet: Any
    video: Any
    time: float  # POSIX.


class Stream:
    """A connection to a URL or a device. The first must succeed; later ones are tried for ever.

    A thread collects packets, which costs little, and forgets those before a key frame. They are
    decoded only when a frame is asked for, so a slow reader skips frames and never falls behind.

    Attributes:
        name: The address, fit to be shown.
        is_live: False for a finished recording that a server offers.
    """

    def __init__(self, address: str) -> None:
        self.address = address
        self.name = without_secrets(address) if is_url(address) else address
        if is_url(address) and address.split(":")[0].lower() not in _SCHEMES:
            raise InputError(f"{self.name}: a stream's URL starts with rtsp(s):// or http(s)://.")
        self._arrivals: deque[_Arrival] = deque(maxlen=_MOST_PACKETS)
        self._fault: str | None = None
        self._news, self._closed = threading.Condition(), threading.Event()
        self._decoding = threading.Lock()  # Packets can be decoded only while it is connected.
        self._container = self._connect()
        self.is_live = not _is_finite(self._container)
        if self.is_live:
            self._collector = threading.Thread(target=self._collect, daemon=True)
            self._collector.start()

    def close(self) -> None:
        self._closed.set()
        if self.is_live:
            self._collector.join(_RETRY)
        else:
            self._container.close()

    def newest(self, should_stop: Callable[[], bool]) -> Iterator[tuple[float, np.ndarray] | str]:
        """Frames of a live stream with their POSIX times, and the cause of each failure."""
        last = 0.0
        while not should_stop():
            with self._news:
                self._news.wait_for(lambda: self._arrivals or self._fault, _POLL)
                arrivals, fault = list(self._arrivals), self._fault
                self._arrivals.clear()
                self._fault = None
                self._decoding.acquire()
            try:
                frame = _last_frame(arrivals)
            finally:
                self._decoding.release()
            if fault:
                yield fault
            if frame and frame[0] > last:
                last = frame[0]
                yield frame

    def recorded(self) -> Iterator[tuple[int, float, np.ndarray]]:
        """Every frame of a finished recording, as `read_video` gives them."""
        video = self._container.streams.best("video")
        rate, start = video.guessed_rate or 25, None
        try:
            for index, frame in enumerate(self._container.decode(video)):
                seconds = float(index / rate) if frame.time is None else frame.time
                start = seconds if start is None else start
                yield index, seconds - start, as_shown(frame, video)
        except av.FFmpegError as error:
            raise InputError(f"{self.name}: {error.strerror}. Download it first.") from None

    def _connect(self) -> Any:
        # FFmpeg's errors and log quote the whole address, so neither is let out.
        kind, name = device_of(self.address) or (None, self.address)
        options = {} if kind else _NETWORK_OPTIONS
        timeout = _OPEN_TIMEOUT, _PLAYLIST_TIMEOUT if ".m3u8" in name else _READ_TIMEOUT
        try:
            with av.logging.Capture():
                container = av.open(name, format=kind, options=options, timeout=timeout)
        except (av.FFmpegError, ValueError) as error:
            cause = _cause(error)
        else:
            video = container.streams.best("video")
            if isinstance(video, av.VideoStream) and video.codec_context is not None:
                check_pixel_limit(self.name, video.codec_context.width, video.codec_context.height)
                return container
            container.close()
            cause = "it has no video"
        remedy = (
            "that it is plugged in and free" if kind else "the address, the login and the camera"
        )
        raise InputError(f"{self.name}: can't be opened ({cause}). Check {remedy}.")

    def _collect(self) -> None:
        while not self._closed.is_set():
            fault = self._read_until_fault()
            with self._news, self._decoding:
                self._container.close()
                self._arrivals.clear()
                self._fault = fault
                self._news.notify()
            while not self._closed.wait(_RETRY):
                with suppress(InputError):
                    self._container = self._connect()
                    break
        self._container.close()

    def _read_until_fault(self) -> str:
        video = self._container.streams.best("video")
        # A playlist's segments come all at once, and are paced here as a player would.
        is_playlist, lead = self._container.format.name == "hls", None
        try:
            with av.logging.Capture() as log:
                for packet in self._container.demux(video):
                    log.clear()
                    now, stamp = time.time(), _seconds(packet.dts, packet)
                    lead = now - stamp if lead is None else lead
                    if is_playlist and 0 < stamp + lead - now < _PLAYLIST_TIMEOUT:
                        self._closed.wait(stamp + lead - now)
                        now = time.time()
                    if self._closed.is_set() or not packet.size:
                        break
                    # The camera's clock spaces the frames evenly; ours keeps it from drifting.
                    moment = min(max(stamp + lead, now - _JITTER), now)
                    lead = moment - stamp
                    with self._news:
                        if packet.is_keyframe:
                            self._arrivals.clear()
                        self._arrivals.append(_Arrival(packet, video, moment))
                        self._news.notify()
        except Exception as error:  # Whatever it is, this thread must go on to connect again.
            return _cause(error)
        return "it ended"


def _last_frame(arrivals: list[_Arrival]) -> tuple[float, np.ndarray] | None:
    newest = None
    for arrival in arrivals:
        with suppress(av.FFmpegError):  # The next key frame mends a damaged one.
            for frame in arrival.video.codec_context.decode(arrival.packet):
                newest = newest if frame.is_corrupt else (frame, arrival)
    if newest is None:
        return None
    frame, (packet, video, moment) = newest
    if frame.pts is not None and packet.dts is not None:  # A decoder may hold frames back.
        moment += min(0, _seconds(frame.pts - packet.dts, packet))
    return moment, as_shown(frame, video)


def _seconds(stamp: int | None, packet: Any) -> float:
    return float((stamp or 0) * (packet.time_base or 0))


def _is_finite(container: Any) -> bool:
    has_size = container.format.name not in ("hls", "mpjpeg") and (container.size or 0) > 0
    return bool(container.duration) or has_size


def _cause(error: Exception) -> str:
    if isinstance(error, av.ExitError):
        return "no answer in time"
    if isinstance(error, av.InvalidDataError | av.error.ArgumentError):
        return "it is not a video stream"
    return getattr(error, "strerror", None) or type(error).__name__
