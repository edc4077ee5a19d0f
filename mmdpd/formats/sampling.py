"""A bounded number of images and frames that stand for all of them."""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter

from mmdpd.errors import InputError
from mmdpd.formats.sources import Frame, Source

logger = logging.getLogger(__name__)


def evenly[T](items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[index * len(items) // count] for index in range(count)]


def sample_frames(sources: Sequence[Source], most: int) -> Iterator[Frame]:
    """Up to `most` frames at even steps, shared alike by each video and by all the images.

    A file that can't be read gives a warning.
    """
    images = [source for source in sources if not source.is_video]
    videos = evenly([source for source in sources if source.is_video], most)
    groups = [(len(images), images), *((video.length(1), [video]) for video in videos)]
    # The smallest first, so that the others get what it can't use.
    for done, (length, group) in enumerate(sorted(groups, key=itemgetter(0))):
        share = min(length, math.ceil(most / (len(groups) - done)))
        most -= share
        for source in evenly(group, share):
            try:
                yield from islice(source.frames(length / share), share)
            except InputError as error:
                logger.warning("%s", error)
