"""Follow the people in a video or a live camera: steady counts, zones, lines and alerts."""

import json
import math
import shlex
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from threading import current_thread, main_thread

from mmdpd.cli.model_options import add_locator_options, locator_from, positive_integer


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a video, a folder of frames, an rtsp:// or http:// URL, or a device such as 0",
    )
    parser.add_argument(
        "--camera", type=Path, metavar="FILE", help="zones and lines: YAML, or a LabelMe file"
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="default: watch, watch-2, ... Name an earlier run's folder to go on with it",
    )
    parser.add_argument(
        "--preview", action="store_true", help="only save the first frame, with the camera's shapes"
    )
    parser.add_argument(
        "--duration", type=_positive, default=math.inf, metavar="SECONDS", help="stop after this"
    )
    parser.add_argument(
        "--start",
        type=_moment,
        metavar="TIME",
        help='when a recording began, as in "2026-03-02 07:30"',
    )
    parser.add_argument(
        "--fps", type=_positive, metavar="N", help="default: a video's own rate, and 1 for a folder"
    )
    parser.add_argument(
        "--stride", type=positive_integer, default=1, metavar="N", help="count every Nth frame"
    )
    parser.add_argument(
        "--looks",
        type=_positive,
        metavar="N",
        help="how often a second the model runs; default: 2.5",
    )
    add_locator_options(parser)


def run(args: Namespace) -> int:
    from mmdpd.formats.camera_file import read_camera
    from mmdpd.pipeline.looks import LOOKS
    from mmdpd.workflows.watch.feed import Feed
    from mmdpd.workflows.watch.folder import choose_folder, preview, watch_into
    from mmdpd.workflows.watch.watcher import camera_for

    camera = args.camera and read_camera(args.camera)
    folder = choose_folder(args.out, args.source)
    with closing(Feed(args.source, args.fps, args.stride)) as feed:
        if args.preview:
            print(preview(feed, camera, folder))
            return 0
        camera_for(feed, camera)  # A mistake shows before the model is loaded.
        locator = locator_from(args)
        print(f"Watching {feed.name} into {folder}. Ctrl-C stops.", file=sys.stderr)
        with _stop_signals() as signals:
            settings = args.start, args.duration, lambda: bool(signals), args.looks or LOOKS
            for event in watch_into(folder, feed, camera, locator, *settings):
                if event["kind"] != "crossing":
                    print(json.dumps(event), flush=True)
    if signals:
        print(f"To go on: the same command with --out {shlex.quote(str(folder))}", file=sys.stderr)
    print(f"For a page of the results: mmdpd report {shlex.quote(str(folder))}", file=sys.stderr)
    # A live source has no other end.
    return 128 + signals[0] if signals and not feed.is_live else 0


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Collects the first Ctrl-C or SIGTERM, so that the run can finish. A second acts at once."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, before[number])

    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    before = {int(number): signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _positive(text: str) -> float:
    try:
        if float(text) > 0:
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number above 0")


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError('give a date and a time, as in "2026-03-02 07:30"') from None
