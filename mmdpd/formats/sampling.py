"""A bounded number of images and frames that stand for all of them."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeVar

from mmdpd.formats.sources import Frame, Source

T = TypeVar("T")


def evenly(items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def sample_frames(sources: Sequence[Source], most: int) -> Iterator[Frame]:
    """About `most` frames at even steps, or all of them if there are fewer."""
    share = min(1, most / sum(source.length(1) for source in sources))
    images = [source for source in sources if not source.is_video]
    videos = [source for source in sources if source.is_video]
    for source in evenly(images, round(share * len(images))):
        yield from source.frames(1)
    for source in evenly(videos, most):
        yield from source.frames(math.ceil(1 / share))
