"""How steady, right and fast `mmdpd watch` is: the table of docs/watch.md.

Needs PETS2009 and Mall-clip under $MMDPD_DATA. --stream-minutes needs Linux.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import cv2
import numpy as np

import mmdpd
from mmdpd.formats.video import read_video
from mmdpd.process import tune_process

DATA = Path(os.environ.get("MMDPD_DATA", "data"))
PETS, MALL = DATA / "PETS2009/S2L1.avi", DATA / "Mall-clip"
PETS_SIZE, PETS_RATE, MALL_RATE = [768, 576], 10, 2
LINES_X = (192, 384, 576)  # Upright lines, which cut the view into quarters.


class Remembering:
    """Stands for a Locator, and keeps each frame's heads, faint ones too, in a JSON Lines file."""

    def __init__(self, locator, path):
        self.locator, self.pipeline, self.path = locator, locator.pipeline, path
        self.known = path.read_text().splitlines() if path.exists() else []
        self.heads = []

    def fixed_camera(self, min_score):
        locate = self.locator.fixed_camera(min_score)

        def look_up(image):
            if len(self.heads) < len(self.known):
                heads = mmdpd.Heads(**json.loads(self.known[len(self.heads)]))
            else:
                heads = locate(image)
                with self.path.open("a") as file:
                    print(json.dumps(vars(heads), default=np.ndarray.tolist), file=file)
            self.heads.append(heads)
            return heads

        return look_up


def follow(source, rate, locator, cache, limit, camera=None):
    """The counts a frame at a time and followed, the crossings, and the speed unless cached."""
    model = locator.identity
    memory = Remembering(
        locator, cache / f"{source.stem}-{model['sha256'][:12]}-{model['min_score']}.jsonl"
    )
    counts, crossings, start = [], Counter(), time.perf_counter()
    for frame in mmdpd.watch(source, camera, memory, fps=rate, duration=limit / rate):
        counts.append(len(frame.heads))
        crossings.update(event["name"] for event in frame.events)
    speed = None if memory.known else len(counts) / (time.perf_counter() - start)
    alone = [len(heads.scoring(model["min_score"])) for heads in memory.heads]
    return np.array([alone, counts]), crossings, speed


def row(what, alone, followed):
    print(f"| {what} | {alone} | {followed} |", flush=True)


def rows(what, figures):
    row(what, *(f"{figure:.2f}" for figure in figures))


def labelled_crossings(boxes, x):
    """How often the top of a person's box changes sides."""
    people = (boxes[boxes[:, 1] == person] for person in np.unique(boxes[:, 1]))
    return sum(np.count_nonzero(np.diff(one[:, 2] + one[:, 4] / 2 > x)) for one in people)


def pets(locator, cache, limit, scratch):
    lines = {str(x): [[x, 0], [x, PETS_SIZE[1]]] for x in LINES_X}
    (camera := scratch / "camera.json").write_text(json.dumps(dict(size=PETS_SIZE, lines=lines)))
    counts, crossings, speed = follow(PETS, PETS_RATE, locator, cache, limit, camera)
    frames = counts.shape[1]
    boxes = np.loadtxt(PETS.with_name("S2L1_people.txt"), delimiter=",")
    boxes = boxes[boxes[:, 0] <= frames]
    truth = np.bincount(boxes[:, 0].astype(int) - 1, minlength=frames)

    rows(f"PETS2009, {frames} frames: count error", np.abs(counts - truth).mean(1))
    rows("PETS2009: count bias", (counts - truth).mean(1))
    changes = np.count_nonzero(np.diff(counts), axis=1)
    row(f"PETS2009: changes of count (the labels': {np.count_nonzero(np.diff(truth))})", *changes)
    true = ", ".join(str(labelled_crossings(boxes, x)) for x in LINES_X)
    found = ", ".join(str(crossings[name]) for name in lines)
    row(f"PETS2009: crossings of three lines (the labels': {true})", "", found)
    row("PETS2009: frames a second", "", f"{speed:.1f}" if speed else "not timed: cached")


def mall(locator, cache, limit):
    counts, _, _ = follow(MALL, MALL_RATE, locator, cache, limit)
    with (MALL / "heads.csv").open() as file:
        labelled = Counter(head["image"] for head in csv.DictReader(file))
    truth = np.array(
        [labelled[path.name] for path in sorted(MALL.glob("*.jpg"))[: counts.shape[1]]]
    )

    rows(f"Mall, {len(truth)} frames: count error", np.abs(counts - truth).mean(1))
    rows("Mall: count bias", (counts - truth).mean(1))
    steps = np.abs(np.diff(counts)).mean(1) / np.abs(np.diff(truth)).mean()
    rows("Mall: mean step between frames, over the labels'", steps)


def stream_memory(model, minutes, scratch):
    """Serves PETS2009 over and over as Motion JPEG, and notes the command's memory."""
    jpegs = [cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes() for _, _, rgb in read_video(PETS)]

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                for jpeg in cycle(jpegs):
                    head = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n"
                    self.wfile.write(head % len(jpeg) + jpeg + b"\r\n")
                    time.sleep(1 / PETS_RATE)

    server = ThreadingHTTPServer(("127.0.0.1", 0), Camera)
    Thread(target=server.serve_forever, daemon=True).start()
    command = [sys.executable, "-m", "mmdpd", "watch", f"http://127.0.0.1:{server.server_port}"]
    command += ["--out", scratch / "stream", "--duration", str(60 * minutes)]
    megabytes = []
    with subprocess.Popen(command + (["--model", model] if model else [])) as process:
        while process.poll() is None:
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            megabytes.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            time.sleep(1)
    if process.returncode:
        sys.exit("The stream was not watched to its end.")
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(megabytes, 4))
    row(f"{minutes:g} minutes of stream: the most memory in each quarter, MB", "", peaks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the default model")
    parser.add_argument("--cache", type=Path, help="a folder that keeps each model's heads")
    parser.add_argument("--frames", type=int, default=np.inf, help="the most to take of each clip")
    parser.add_argument("--stream-minutes", type=float, help="also watch a stream for this long")
    args = parser.parse_args()
    tune_process()
    locator = mmdpd.Locator(args.model)

    print("| | A frame at a time | `watch` |\n| --- | ---: | ---: |")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        (cache := args.cache or scratch).mkdir(parents=True, exist_ok=True)
        pets(locator, cache, args.frames, scratch)
        mall(locator, cache, args.frames)
        if args.stream_minutes:
            stream_memory(args.model, args.stream_minutes, scratch)


if __name__ == "__main__":
    main()
