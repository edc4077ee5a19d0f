"""A model's labels for a camera's frames."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mmdpd.datasets.masks import head_extents
from mmdpd.formats.images import read_time, write_image
from mmdpd.formats.sampling import sample_frames
from mmdpd.formats.sources import Frame, Source
from mmdpd.heads import Heads
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
from mmdpd.workflows.adaptation.elapsed import Moment
from mmdpd.workflows.adaptation.fixtures import Glimpse


class LabelledFrame(NamedTuple):
    path: Path
    heads: Heads  # With their scores and extents.
    glimpse: Glimpse


def label_frames(
    locator: Locator, sources: Sequence[Source], most: int, least_score: float, folder: Path
) -> list[LabelledFrame]:
    """The candidates in up to about `most` different frames. A video's are saved in `folder`."""
    pipeline = replace(locator.pipeline, min_score=least_score)
    frames: list[LabelledFrame] = []
    with progress_bar() as bar:
        for frame in bar.track(sample_frames(sources, most), most, description="Labelling"):
            glimpse, path = Glimpse(frame.pixels, _moment(frame)), frame.source.path.absolute()
            if any(np.array_equal(glimpse.thumbnail, seen.glimpse.thumbnail) for seen in frames):
                continue
            if frame.source.is_video:
                path = folder / f"{len(frames)}.jpg"
                write_image(path, frame.pixels)
            heads = pipeline.sized_heads(frame.pixels, locator.forward)
            sized = Heads.with_extents(heads.points, head_extents(heads), heads.scores)
            frames.append(LabelledFrame(path, sized, glimpse))
    return frames


def _moment(frame: Frame) -> Moment | None:
    """A file's own date isn't used: it may be that of a copy."""
    if frame.time is not None:
        return Moment(frame.source, frame.time)
    taken = read_time(frame.source.path)
    return Moment("EXIF", (taken - datetime.min).total_seconds()) if taken else None
