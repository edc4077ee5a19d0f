"""Running a model over files and folders, into a folder of results."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats import results
from mmdpd.formats.files import check_apart, is_result, mark_as_results
from mmdpd.formats.sources import Frame, Source
from mmdpd.heads import Heads
from mmdpd.progress import progress_bar
from mmdpd.runtime.locator import Locator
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

logger = logging.getLogger(__name__)


def choose_folder(
    folder: Path | None, sources: Sequence[Source], outputs: Collection[str], overwrite: bool
) -> Path:
    """The folder for the results: by default a new one, and never one that would lose anything."""
    if folder is None:
        numbered = (Path("predictions" + (f"-{n}" if n > 1 else "")) for n in count(1))
        folder = next(path for path in numbered if overwrite or not path.exists())
    for writer in _writers(WRITERS):
        if not (path := folder / writer.name).exists():
            continue
        if writer in _writers(outputs):
            check_apart(path, (source.path for source in sources))
            if not overwrite:
                raise InputError(f"{path}: is there already. Choose another --out, or --overwrite.")
        elif path.is_file() or is_result(path):
            logger.warning("%s: is from an earlier run, and stays as it is.", path)
    return folder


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
        for writer in writers:
            if not writer.path.suffix:
                mark_as_results(writer.path)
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
