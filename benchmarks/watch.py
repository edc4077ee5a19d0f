"""How steady and right `mmdpd watch` is. --record puts the rows into docs/watch.md.

Needs PETS2009 and Mall-clip under $MMDPD_DATA. The stream needs Linux.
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
from tables import report

import mmdpd
from mmdpd.formats.video import read_video
from mmdpd.pipeline.looks import LOOKS
from mmdpd.process import tune_process

DATA = Path(os.environ.get("MMDPD_DATA", "data"))
PETS, MALL = DATA / "PETS2009/S2L1.avi", DATA / "Mall-clip"
PETS_SIZE, PETS_RATE, MALL_RATE = [768, 576], 10, 2
LINES_X = (192, 384, 576)  # Upright lines, which cut the view into quarters.


def follow(source, rate, args, camera=None):
    """Each frame's count, and each line's crossings."""
    counts, crossings = [], Counter()
    for frame in mmdpd.watch(source, camera, mmdpd.Locator(args.model), fps=rate, looks=args.looks):
        counts.append(len(frame.heads))
        crossings.update(event["name"] for event in frame.events)
    return np.array(counts), crossings


def labelled_crossings(boxes, x):
    """How often the top of a person's box changes sides."""
    people = (boxes[boxes[:, 1] == person] for person in np.unique(boxes[:, 1]))
    return sum(np.count_nonzero(np.diff(one[:, 2] + one[:, 4] / 2 > x)) for one in people)


# Each clip yields rows: what is measured, the figure, and the labels' own if they have one.


def pets(args, scratch):
    lines = {str(x): [[x, 0], [x, PETS_SIZE[1]]] for x in LINES_X}
    (camera := scratch / "camera.json").write_text(json.dumps(dict(size=PETS_SIZE, lines=lines)))
    counts, crossings = follow(PETS, PETS_RATE, args, camera)
    boxes = np.loadtxt(PETS.with_name("S2L1_people.txt"), delimiter=",")
    truth = np.bincount(boxes[:, 0].astype(int) - 1, minlength=len(counts))

    yield "PETS2009: count error and bias", error_and_bias(counts, truth), ""
    changes = (str(np.count_nonzero(np.diff(each))) for each in (counts, truth))
    yield "PETS2009: changes of count", *changes
    found = ", ".join(str(crossings[name]) for name in lines)
    true = ", ".join(str(labelled_crossings(boxes, x)) for x in LINES_X)
    yield "PETS2009: crossings of three lines", found, true


def mall(args, scratch):
    counts, _ = follow(MALL, MALL_RATE, args)
    with (MALL / "heads.csv").open() as file:
        labelled = Counter(head["image"] for head in csv.DictReader(file))
    truth = np.array([labelled[path.name] for path in sorted(MALL.glob("*.jpg"))])

    yield "Mall: count error and bias", error_and_bias(counts, truth), ""
    steps = (f"{np.abs(np.diff(each)).mean():.2f}" for each in (counts, truth))
    yield "Mall: the count's mean step between frames", *steps


def error_and_bias(counts, truth):
    return f"{np.abs(counts - truth).mean():.2f}, {(counts - truth).mean():+.2f}"


def stream(args, scratch):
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
    command += ["--out", scratch / "stream", "--duration", str(60 * args.minutes)]
    megabytes = []
    with subprocess.Popen([*command, "--model", args.model]) as process:
        while process.poll() is None:
            pages = int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])
            megabytes.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            time.sleep(1)
    if process.returncode:
        sys.exit("The stream was not watched to its end.")
    peaks = ", ".join(f"{part.max():.0f}" for part in np.array_split(megabytes, 4))
    frames = len((scratch / "stream/counts.csv").read_text().splitlines()) - 1
    what = f"{args.minutes:g} minutes of stream: the most memory in each quarter"
    yield what, f"{peaks} MB, for {frames:,} frames", ""


CLIPS = dict(pets=pets, mall=mall, stream=stream)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="general")
    parser.add_argument("--only", nargs="+", choices=CLIPS, default=list(CLIPS))
    parser.add_argument("--looks", type=float, default=LOOKS, help="a second, in the two clips")
    parser.add_argument("--minutes", type=float, default=60, help="of the stream")
    parser.add_argument("--record", action="store_true")
    args = parser.parse_args()
    tune_process()
    with TemporaryDirectory() as scratch:
        for name in args.only:
            for row in CLIPS[name](args, Path(scratch)):
                cells = dict(zip(("Measure", "`watch`", "The labels"), row, strict=True))
                report("watch", cells, 1, args.record)


if __name__ == "__main__":
    main()
