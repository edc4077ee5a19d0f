"""The starting model's own labels for a camera's frames."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from mmdpd.datasets.masks import head_extents
from mmdpd.formats.sampling import sample_frames
from mmdpd.formats.sources import Source
from mmdpd.heads import Heads
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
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
            glimpse, path = Glimpse(frame.pixels), frame.source.path.absolute()
            if any(np.array_equal(glimpse.thumbnail, seen.glimpse.thumbnail) for seen in frames):
                continue
            if frame.source.is_video:
                path = folder / f"{len(frames)}.jpg"
                Image.fromarray(frame.pixels).save(path, quality=95, subsampling=0)
            heads = pipeline.sized_heads(frame.pixels, locator.forward)
            sized = Heads.with_extents(heads.points, head_extents(heads), heads.scores)
            frames.append(LabelledFrame(path, sized, glimpse))
    return frames
