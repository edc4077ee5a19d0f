"""Watching into a folder: a new one, or one that an earlier run of the same camera left."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mmdpd.errors import SUMMARY, InputError
from mmdpd.formats.camera import Camera
from mmdpd.formats.files import is_result, mark_as_results
from mmdpd.monitoring.monitor import Event
from mmdpd.pipeline.looks import LOOKS
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
from mmdpd.visualization.camera_view import draw_camera
from mmdpd.visualization.pictures import save_picture
from mmdpd.workflows.watch.feed import Feed
from mmdpd.workflows.watch.frames import WatchedFrame
from mmdpd.workflows.watch.record import COUNTS, EVENTS, SETTINGS, TRACKS, VIEW, Settings
from mmdpd.workflows.watch.recorder import Recorder
from mmdpd.workflows.watch.watcher import Watcher, camera_for, start_of

PREVIEW, FRAME = "preview.jpg", "frame.jpg"


def choose_folder(folder: Path | None, source: str) -> Path:
    """By default the first of watch, watch-2, ... that holds no counts."""
    if folder is None:
        numbered = (Path("watch" + (f"-{n}" if n > 1 else "")) for n in count(1))
        folder = next(
            p for p in numbered if not p.exists() or (is_result(p) and not _has_counts(p))
        )
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Name a folder.")
    if folder.is_dir() and Path(source).resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{folder}: holds the source. Write the results elsewhere.")
    ours = (COUNTS, EVENTS, TRACKS, *(() if is_result(folder) else (VIEW, PREVIEW, FRAME)))
    for path in (folder / name for name in ours):
        if path.exists() and not _has_counts(folder):
            raise InputError(f"{path}: is there already, not from `watch`. Choose another --out.")
    return folder


def preview(feed: Feed, camera: Camera | None, folder: Path) -> Path:
    """Save the first frame with the camera's shapes or, without a camera, plain to be drawn on."""
    picture = (
        feed.picture if camera is None else draw_camera(feed.picture, camera_for(feed, camera))
    )
    mark_as_results(folder)
    save_picture(path := folder / (FRAME if camera is None else PREVIEW), picture)
    return path


def watch_into(
    folder: Path,
    feed: Feed,
    camera: Camera | None,
    locator: Locator,
    start: datetime | None = None,
    duration: float = math.inf,
    should_stop: Callable[[], bool] = lambda: False,
    looks: float = LOOKS,
) -> Iterator[Event]:
    """Yield each event once it is written."""
    model = locator.identity
    settings = Settings(
        feed.name,
        camera_for(feed, camera),
        start_of(feed, start),
        feed.rate_is_assumed,
        {
            "source": feed.identity,
            "--fps": feed.fps,
            "--model": model["sha256"],
            "--min-score": model["min_score"],
        },
    )
    with _alone_in(folder):
        if _has_counts(folder):
            settings = _continued(folder, settings, stated_start=start is not None)
        else:
            save_picture(folder / VIEW, feed.picture)
        settings.write(folder)
        if camera:
            preview(feed, camera, folder)
        with closing(Recorder(folder, settings.camera)) as recorder, progress_bar() as bar:
            task = bar.add_task("Watching", total=feed.length)
            watcher = Watcher(
                feed,
                settings.camera,
                locator,
                settings.start,
                looks,
                recorder.earlier,
                keep_pixels=False,
            )
            frames_by_count: Counter[int] = Counter()
            for news in watcher.run(duration, should_stop):
                if isinstance(news, WatchedFrame):
                    recorder.write(news)
                    frames_by_count[len(news.ids)] += 1
                    done = news.index // feed.stride + 1
                    bar.update(task, completed=done, description=f"{len(news.ids)} in view")
                    yield from news.events
                else:
                    recorder.note(news)
                    yield news
    logging.getLogger(SUMMARY).warning(_summary(frames_by_count))


def _summary(frames_by_count: Counter[int]) -> str:
    if not (frames := frames_by_count.total()):
        return "There were no new frames to count."
    mean = sum(count * n for count, n in frames_by_count.items()) / frames
    most = max(frames_by_count)
    return f"Frames counted: {frames:,}. In view: {mean:.1f} on average, and {most} at most."


def _has_counts(folder: Path) -> bool:
    return (folder / SETTINGS).exists()


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    mark_as_results(folder)
    try:
        held = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: is being written by another `watch`. Stop that one.") from None
    with held:
        yield


def _continued(folder: Path, new: Settings, stated_start: bool) -> Settings:
    """The folder's settings with the new run's capacities, if nothing else differs."""
    old = Settings.read(folder)

    def refuse_another(name: str, differs: bool) -> None:
        if differs:
            raise InputError(
                f"{folder}: has counts from another {name}. Repeat the first run's, or choose "
                "another --out."
            )

    for name, value in new.fixed.items():
        refuse_another(name, old.fixed.get(name) != value)
    camera = new.camera.scaled_to(old.camera.size_wh)  # Only the same source's frames must fit.
    refuse_another("--camera", _shapes(camera) != _shapes(old.camera))
    refuse_another("--start", stated_start and new.start != old.start)
    return replace(old, camera=camera)


def _shapes(camera: Camera) -> list[tuple[Any, ...]]:
    named = [*((name, zone.polygon) for name, zone in camera.zones.items()), *camera.lines.items()]
    named += [("", polygon) for polygon in camera.ignore]
    return [(name, points.round(1).tolist()) for name, points in named]
