"""Running a model over files and folders, into a folder of results."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats import results
from mmdpd.formats.sources import Frame, Source, find_sources
from mmdpd.heads import Heads
from mmdpd.inference.locator import Locator
from mmdpd.progress import progress_bar
from mmdpd.visualization.writers import CountPlotWriter, MapWriter, PictureWriter

WRITERS: dict[str, list[type[results.Writer]]] = {
    "jsonl": [results.JsonLinesWriter],
    "csv": [results.CountsCsvWriter, results.PointsCsvWriter],
    "nwpu": [results.NWPUWriter],
    "labelme": [results.LabelMeWriter],
    "coco": [results.CocoWriter],
    "pictures": [PictureWriter],
    "maps": [MapWriter],
    "plot": [CountPlotWriter],
}
_OUTPUT_NAMES = {writer.name for writers in WRITERS.values() for writer in writers}


def choose_folder(folder: Path | None, outputs: Collection[str], overwrite: bool) -> Path:
    """The folder for the results: by default a new one, and never one that would lose any."""
    if folder is None:
        numbered = (Path("predictions" + (f"-{n}" if n > 1 else "")) for n in count(1))
        return next(path for path in numbered if overwrite or not path.exists())
    for writer in _writers(outputs):
        if (folder / writer.name).exists() and not overwrite:
            raise InputError(
                f"{folder / writer.name}: is there already. Choose another --out, or --overwrite."
            )
    return folder


def find_inputs(paths: Sequence[Path]) -> list[Source]:
    """The images and videos, less the pictures that earlier runs left among them."""

    @cache
    def is_output(folder: Path) -> bool:
        if folder in paths or folder == folder.parent:
            return False
        return is_result(folder) or is_output(folder.parent)

    def is_result(path: Path) -> bool:
        return path.name in _OUTPUT_NAMES and path.with_name(results.JsonLinesWriter.name).exists()

    return find_sources(paths, skip=lambda file: is_result(file) or is_output(file.parent))


def predict(
    locator: Locator,
    sources: Sequence[Source],
    folder: Path,
    outputs: Collection[str] = (),
    region_xy: np.ndarray | None = None,
    stride: int = 1,
) -> Iterator[tuple[Frame, Heads] | InputError]:
    """Yield each frame's heads once they are written, and the error of each unreadable file."""
    needs: dict[type, tuple[Any, ...]] = {PictureWriter: (region_xy,), MapWriter: (locator.maps,)}
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        writers = [
            stack.enter_context(closing(writer(folder, *needs.get(writer, ()))))
            for writer in _writers(outputs)
        ]
        bar = stack.enter_context(progress_bar())
        total = None if bar.disable else sum(source.length(stride) for source in sources)
        task = bar.add_task("Locating", total=total)
        for source in sources:
            try:
                for frame in source.frames(stride):
                    heads = locator(frame.pixels, region_xy)
                    for writer in writers:
                        writer.write(frame, heads)
                    bar.advance(task)
                    yield frame, heads
            except InputError as error:
                yield error


def _writers(outputs: Collection[str]) -> list[type[results.Writer]]:
    return [writer for output in dict.fromkeys(["jsonl", *outputs]) for writer in WRITERS[output]]
