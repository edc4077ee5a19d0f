"""Live streams, from servers that the tests start on the loopback address."""

import re
import shutil
import socket
import subprocess
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from itertools import count, islice
from pathlib import Path
from threading import Event, Thread

import av
import cv2
import numpy as np
import pytest
from scenes import dots, write_video
from walkers import SIZE, DotLocator, counts, events

from mmdpd import InputError, watch
from mmdpd.formats import stream
from mmdpd.formats.stream_address import hide_secrets, without_secrets
from mmdpd.formats.video import as_shown

PASSWORD = "hunter2secret"
TWO_IN_THE_EAST = dots([(100, 30), (130, 60)], SIZE, 4)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(stream, "_RETRY", 0.2)
    monkeypatch.setattr("mmdpd.monitoring.tracker.DELAY", 1.5)
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(OSError):
            if condition():
                return
        time.sleep(0.05)
    raise TimeoutError


class RtspCamera:
    """mediamtx behind a password, and a thread that publishes to it whenever it runs."""

    def __init__(self, program, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"rtsp://admin:{PASSWORD}@127.0.0.1:{port}/gate"
        self.command = [program, folder / "mediamtx.yml"]
        self.command[1].write_text(
            f"{{rtspAddress: '127.0.0.1:{port}', rtspTransports: [tcp], logLevel: error,"
            " rtmp: false, hls: false, webrtc: false, srt: false, paths: {gate: {}},"
            f" authInternalUsers: [{{user: admin, pass: {PASSWORD},"
            " permissions: [{action: publish}, {action: read}]}]}"
        )

    def start(self):
        self.server = subprocess.Popen(self.command, stdout=subprocess.DEVNULL)
        self.on_air, self.killed = Event(), Event()
        self.publisher = Thread(target=self._publish)
        self.publisher.start()
        assert self.on_air.wait(30)

    def kill(self):
        self.killed.set()
        self.server.kill()
        self.server.wait()
        self.publisher.join()

    def _publish(self):
        while not self.killed.wait(0.1):
            with (
                suppress(av.FFmpegError),
                av.open(self.url, "w", "rtsp", {"rtsp_transport": "tcp"}) as output,
            ):
                video = output.add_stream("libx264", 10, {"tune": "zerolatency", "g": "5"})
                video.codec_context.width, video.codec_context.height = SIZE
                for n in count():
                    frame = av.VideoFrame.from_ndarray(TWO_IN_THE_EAST, format="rgb24")
                    frame.pts = n
                    output.mux(video.encode(frame))
                    self.on_air.set()
                    if self.killed.wait(0.1):
                        return


@pytest.fixture
def rtsp(tmp_path_factory):
    if not (program := shutil.which("mediamtx")):
        pytest.skip("needs the RTSP server mediamtx on the PATH")
    camera = RtspCamera(program, tmp_path_factory.mktemp("server"))
    try:
        camera.start()
        yield camera
    finally:
        camera.kill()


@pytest.fixture
def serve():
    servers = []

    def start(handler):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        Thread(target=server.serve_forever, args=(0.05,)).start()
        return f"http://admin:{PASSWORD}@127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class MotionJpeg(BaseHTTPRequestHandler):
    """Twenty frames a second of a dot whose x is the clock. It hangs once `frames` are sent."""

    frames, log_message = None, Files.log_message

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        with suppress(OSError):
            for _ in islice(count(), self.frames):
                jpeg = cv2.imencode(".jpg", dots([(10 + time.time() % 14 * 10, 40)], SIZE))[1]
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {jpeg.size}\r\n\r\n"
                self.wfile.write(head.encode() + jpeg.tobytes() + b"\r\n")
                time.sleep(0.05)
            self.rfile.read()


@pytest.mark.slow
def test_a_killed_server_and_a_stopped_watch_leave_gaps_and_lose_nothing(watching, mmdpd, rtsp):
    def outage():
        wait_until(lambda: events("out", "alert"))
        rtsp.kill()
        killed = time.time()
        wait_until(lambda: events("out", "lost"))
        time.sleep(1)
        restarted = time.time()
        rtsp.start()
        return killed, restarted

    with ThreadPoolExecutor() as pool:
        trouble = pool.submit(outage)
        first = watching(rtsp.url, "--duration", 11)
    killed, restarted = trouble.result()
    before = Path("out/counts.csv").read_bytes()
    second = watching(rtsp.url, "--duration", 1.5)

    rows, (lost, stopped) = counts("out"), events("out", "gap")
    assert first.code == second.code == mmdpd("report", "out").code == 0
    assert Path("out/counts.csv").read_bytes().startswith(before)
    assert [int(row["frame"]) for row in rows] == list(range(len(rows)))
    assert {row["east"] for row in rows} == {"2"}
    assert [event["kind"] for event in events("out")] == ["alert", "lost", "gap", "gap"]
    assert (lost["cause"], stopped["cause"]) == ("stream lost", "not running")
    began = datetime.fromisoformat(lost["clock"]).timestamp()
    assert killed - 2 < began < killed and began + lost["seconds"] > restarted
    for gap in (lost, stopped):
        last, following = (float(row["time"]) for row in rows[gap["frame"] - 1 :][:2])
        assert (gap["time"], gap["time"] + gap["seconds"]) == pytest.approx(
            (last, following), abs=0.002
        )
    written = b"".join(path.read_bytes() for path in Path("out").iterdir())
    said = repr((first, second, written))
    assert PASSWORD not in said and "127.0.0.1" in first.err


@pytest.mark.slow
def test_a_wrong_password_is_an_error_that_does_not_show_it(rtsp, caplog):
    url = rtsp.url.replace(PASSWORD, PASSWORD + "x")
    with pytest.raises(InputError, match="401 Unauthorized") as raised:
        next(watch(url, locator=DotLocator()))
    assert PASSWORD not in "".join(traceback.format_exception(raised.value)) + caplog.text


@pytest.mark.slow
def test_a_slow_model_skips_frames_and_stays_with_the_present(serve, monkeypatch):
    locator, ages = DotLocator(), []

    def locate(image):
        heads = DotLocator.locate(locator, image)
        ages.append((time.time() - (heads.points[0, 0] - 10) / 10) % 14)
        time.sleep(0.4)
        return heads

    def start_soon():
        return datetime.fromtimestamp(time.time() + 0.3).astimezone()

    locator.locate = locate
    # So that the first frames to hand are from before the start.
    monkeypatch.setattr("mmdpd.workflows.watch.watcher.start_of", lambda *_: start_soon())
    frames = list(watch(serve(MotionJpeg), locator=locator, duration=3.5))

    assert 3 <= len(frames) <= 9 and max(ages) < 1  # In turn, the last would be 2.5 s old.
    assert [frame.index for frame in frames] == list(range(len(frames)))
    assert np.diff([frame.time for frame in frames]).mean() > 0.3
    assert time.time() - frames[-1].clock.timestamp() < 2.5


@pytest.mark.slow
def test_a_stream_that_hangs_is_connected_again(watching, serve, monkeypatch):
    monkeypatch.setattr(stream, "_READ_TIMEOUT", 0.5)
    monkeypatch.setattr(MotionJpeg, "frames", 40)

    done = watching(serve(MotionJpeg), "--duration", 5)

    assert done.code == 0 and "no answer in time" in done.err
    gap = events("out", "gap")[0]
    assert gap["seconds"] > 0.5 and float(counts("out")[-1]["time"]) > gap["time"] + gap["seconds"]


@pytest.mark.slow
def test_a_live_playlist_is_paced(serve, tmp_path):
    options = dict(hls_time="1", hls_flags="omit_endlist+split_by_time", hls_list_size="0")
    write_video(tmp_path / "live.m3u8", [TWO_IN_THE_EAST] * 30, codec="mpeg2video", **options)
    url = serve(partial(Files, directory=tmp_path))

    frames = list(watch(f"{url}/live.m3u8", locator=DotLocator(), duration=1.5))

    assert len(frames) > 5 and {len(frame.ids) for frame in frames} == {2}


def test_a_file_on_a_server_is_a_recording_and_a_page_is_an_error(watching, serve, tmp_path):
    write_video(tmp_path / "clip.ts", [TWO_IN_THE_EAST] * 30)
    url = serve(partial(Files, directory=tmp_path))

    assert watching(f"{url}/clip.ts").code == 0
    assert [row["time"] for row in counts("out")] == [f"{n / 10:.3f}" for n in range(30)]
    for page, cause in (("", "not a video stream"), (f"missing?pwd={PASSWORD}", "404")):
        done = watching(f"{url}/{page}")
        assert done.code == 1 and cause in done.err and PASSWORD not in done.err


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("rtsp://admin:secret@camera:554/a/1", "rtsp://camera:554/a/1"),
        ("rtsp://admin:se@cr/et #secret@camera/a", "rtsp://camera/a"),
        ("http://camera/v.cgi?user=a&pwd=sec&ret&channel=2", "http://camera/v.cgi&channel=2"),
        ("http://camera/v.cgi?pwd=my@secret", "http://..."),
        ("rtsp://camera/user=a_password=secret_channel=1.sdp", "rtsp://camera/user_channel=1"),
    ],
)
def test_an_address_is_shown_without_its_secrets(url, shown):
    assert without_secrets(url) == shown
    assert hide_secrets(f"{Path(url)} is wrong") == f"{shown} is wrong"


@pytest.mark.parametrize(
    "call", ["watch a.mp4 URL", "watch a.mp4 --camera URL", "URL", "report URL", "predict URL"]
)
def test_a_url_in_the_wrong_place_is_not_echoed(mmdpd, call):
    done = mmdpd(*call.replace("URL", f"rtsp://admin:{PASSWORD}@127.0.0.1/gate").split())
    assert done.code and re.search("rtsp://127.0.0.1", done.err) and PASSWORD not in done.err


@pytest.mark.slow
def test_a_stream_may_drop_while_a_frame_is_being_decoded(serve, monkeypatch):
    class Brief(MotionJpeg):
        frames = 45

        def do_GET(self):
            self.rfile = BytesIO()  # So it hangs up after its frames.
            super().do_GET()

    def slowly(frame, video):
        time.sleep(2.5)
        return as_shown(frame, video)

    monkeypatch.setattr(stream, "as_shown", slowly)
    with closing(stream.Stream(serve(Brief))) as live:
        (_, image), fault = islice(live.newest(lambda: False), 2)
    assert image.shape[1::-1] == SIZE
    assert isinstance(fault, str)
