"""Running a model over files and folders, into a folder of results."""

from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.files import mark_as_results
from mmdpd.formats.journal import Journal, Settings
from mmdpd.formats.sources import Frame, Source
from mmdpd.heads import Heads
from mmdpd.pipeline.region import check_on_image, inside
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
from mmdpd.visualization.writers import MapWriter, PictureWriter
from mmdpd.workflows.outputs import Destination


def predict(
    locator: Locator, sources: Sequence[Source], destination: Destination, settings: Settings
) -> Generator[tuple[Frame, Heads] | InputError]:
    """Yield each frame's heads once they are written, and the error of each file that fails.

    A resumed run goes through every frame too, but takes the heads that it can from the journal.
    """
    folder, regions = destination.folder, settings.regions
    needs: dict[type, tuple[Any, ...]] = {PictureWriter: (regions,), MapWriter: (locator.maps,)}
    with ExitStack() as stack:
        journal = Journal(folder, settings, sources, destination.resume)
        stack.callback(journal.close)
        destination.begin()
        writers = [
            stack.enter_context(closing(writer(folder, *needs.get(writer, ()))))
            for writer in destination.writers()
        ]
        for writer in writers:
            if not writer.path.suffix:
                mark_as_results(writer.path)
        bar = stack.enter_context(progress_bar())
        total = None if bar.disable else sum(source.length(settings.stride) for source in sources)
        task = bar.add_task("Locating", total=total)

        def locate(frame: Frame | InputError) -> tuple[Frame, Heads, bool] | InputError:
            if isinstance(frame, InputError):
                return frame
            if (recalled := journal.recall(frame)) is not None:
                return frame, recalled, False
            return frame, _rounded(locator(frame.pixels)), True

        results = locator.each(locate, _one_ahead(_frames(sources, settings)))
        for result in stack.enter_context(closing(results)):
            if isinstance(result, InputError):
                yield result
                continue
            frame, heads, is_new = result
            if is_new:
                heads, region_counts = _in_regions(heads, regions)
                for writer in writers:
                    writer.write(frame, heads)
                journal.write(frame, heads, region_counts)  # Last, as it says that all is done.
            else:
                for writer in writers:
                    if not writer.has(frame):
                        writer.write(frame, heads)
            bar.advance(task)
            yield frame, heads


def _frames(sources: Sequence[Source], settings: Settings) -> Iterator[Frame | InputError]:
    for source in sources:
        try:
            for frame in source.frames(settings.stride):
                for region in settings.regions:
                    check_on_image(region, frame.size_wh, source.path)
                yield frame
        except InputError as error:
            yield error


def _one_ahead[T](items: Iterator[T]) -> Iterator[T]:
    """The items, each made in another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _rounded(heads: Heads) -> Heads:
    """As the journal keeps them, so that a resumed run writes what an unbroken one does."""
    sizes = None if heads.sizes is None else heads.sizes.round(2)
    return Heads(heads.points.round(2), sizes, scores=np.asarray(heads.scores).round(4))


def _in_regions(heads: Heads, regions: Sequence[Any]) -> tuple[Heads, list[int]]:
    """The heads that are in any region, each once, and how many each region holds."""
    masks = [inside(heads.points, region) for region in regions]
    return heads[np.any(masks, 0)] if masks else heads, [int(mask.sum()) for mask in masks]
