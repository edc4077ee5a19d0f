"""What `predict` can write, and the folder that it goes into."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from mmdpd.errors import InputError
from mmdpd.formats import journal, results
from mmdpd.formats.files import check_apart, holding, is_result, make_folder, replacing
from mmdpd.formats.sources import Source
from mmdpd.visualization.writers import CountPlotWriter, MapWriter, PictureWriter

WRITERS: dict[str, list[type[results.Writer]]] = {
    "csv": [results.CountsCsvWriter, results.PointsCsvWriter],
    "nwpu": [results.NWPUWriter],
    "labelme": [results.LabelMeWriter],
    "coco": [results.CocoWriter],
    "pictures": [PictureWriter],
    "maps": [MapWriter],
    "plot": [CountPlotWriter],
}
_BEGUN = ".mmdpd-outputs"  # Those of the folder's last run, a name a line.

Earlier = Literal["refuse", "overwrite", "resume"]
logger = logging.getLogger(__name__)


class Destination(NamedTuple):
    folder: Path
    outputs: list[str]
    resume: bool

    def writers(self) -> list[type[results.Writer]]:
        return [writer for output in self.outputs for writer in WRITERS[output]]

    def begin(self) -> None:
        """Note the outputs, so that a resumed run completes them all."""
        with replacing(self.folder / _BEGUN) as scratch:
            scratch.write_text("".join(f"{output}\n" for output in self.outputs))


@contextmanager
def claim(
    folder: Path | None, sources: Sequence[Source], outputs: Collection[str], earlier: Earlier
) -> Iterator[Destination]:
    """A folder for this run alone: by default a new one, and never one that would lose anything."""
    folder = folder or _default_folder(earlier)
    make_folder(folder)
    with holding(folder, "run"):
        record, note = folder / journal.NAME, folder / _BEGUN
        is_empty = record.is_file() and not record.stat().st_size  # That run has nothing to lose.
        if earlier == "refuse" and record.exists() and not is_empty:
            raise InputError(
                f"{record}: is there already. Go on from it with --resume, choose another --out, "
                "or discard it with --overwrite."
            )
        begun = note.read_text().split() if note.exists() else outputs
        resume = earlier == "resume" and record.exists()
        chosen = [name for name in WRITERS if name in outputs or (resume and name in begun)]
        for name, writers in WRITERS.items():
            may_replace = earlier == "overwrite" or ((resume or is_empty) and name in begun)
            for path in filter(Path.exists, (folder / writer.name for writer in writers)):
                if name in chosen:
                    _check_replaceable(path, sources, may_replace)
                elif path.is_file() or is_result(path):
                    logger.warning("%s: is from an earlier run, and stays as it is.", path)
        yield Destination(folder, chosen, resume)


def _check_replaceable(path: Path, sources: Sequence[Source], may_replace: bool) -> None:
    check_apart(path, (source.path for source in sources))
    if not may_replace:
        raise InputError(f"{path}: is there already. Move it, or choose another --out.")


def _default_folder(earlier: Earlier) -> Path:
    names = (Path("predictions" + (f"-{number}" if number > 1 else "")) for number in count(1))
    if earlier == "overwrite":
        return next(names)
    if earlier == "resume":
        records = [*Path().glob(f"predictions/{journal.NAME}")]
        records += Path().glob(f"predictions-[0-9]*/{journal.NAME}")
        if records:
            return max(records, key=lambda record: record.stat().st_mtime).parent
    while True:
        with suppress(FileExistsError):  # Of two runs that try one name, only one makes it.
            (folder := next(names)).mkdir()
            return folder
