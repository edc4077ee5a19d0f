"""Find the heads in photos and video, and print each count."""

import math
import re
import shlex
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from mmdpd.cli import report
from mmdpd.cli.model_options import add_locator_options, locator_from, positive_integer
from mmdpd.errors import InputError
from mmdpd.formats.stream_address import is_url

_OUTPUTS = {
    "pictures": "marked pictures and video",
    "csv": "counts.csv and points.csv",
    "plot": "a plot of count over time",
    "maps": "confidence and threshold maps",
    "nwpu": "NWPU-Crowd's text format",
    "labelme": "LabelMe files, to correct and train on",
    "coco": "a COCO file, to correct and train on",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=_path, metavar="PATH", help="images, videos, folders"
    )
    add_locator_options(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: predictions, predictions-2, ..."
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on with the run in DIR; default: the latest"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.add_argument(
        "--region",
        type=_polygon,
        action="append",
        default=[],
        metavar='"X,Y X,Y X,Y ..."',
        help="count only in this polygon; repeat it for several",
    )
    parser.add_argument(
        "--stride", type=positive_integer, default=1, metavar="N", help="every Nth frame of a video"
    )
    group = parser.add_argument_group("outputs", "Written beside predictions.jsonl.")
    for name, what in _OUTPUTS.items():
        group.add_argument(f"--{name}", action="store_true", help=what)


def run(args: Namespace) -> int:
    from mmdpd.formats.journal import Settings
    from mmdpd.formats.sources import find_sources
    from mmdpd.workflows.outputs import Earlier, claim
    from mmdpd.workflows.predict import predict

    outputs = [name for name in _OUTPUTS if getattr(args, name)]
    earlier: Earlier = "resume" if args.resume else "overwrite" if args.overwrite else "refuse"
    sources = find_sources(args.paths)
    locator = locator_from(args, sum(math.inf if source.is_video else 1 for source in sources))
    settings = Settings(dict(locator.identity, fast=args.fast), args.region, args.stride)
    with claim(args.out, sources, outputs, earlier) as destination:
        try:
            with closing(predict(locator, sources, destination, settings)) as results:
                failures = _print_counts(results)
        except (KeyboardInterrupt, OSError) as error:
            options = shlex.join([f"--out={destination.folder}", "--resume"])
            error.add_note(f"What is done is saved. To go on, run the command again with {options}")
            raise
    failed = f" {failures} of {len(sources)} files could not be done whole." if failures else ""
    print(f"Results are in {destination.folder}.{failed}", file=sys.stderr)
    return 1 if failures else 0


def _print_counts(results: Iterable[Any]) -> int:
    """Returns how many of the results were errors."""
    from mmdpd.formats.files import naming

    failures = 0
    for result in results:
        if isinstance(result, InputError):
            report(result)
            failures += 1
            continue
        frame, heads = result
        name = str(frame.source.path)
        columns = [len(heads), name if name.isprintable() else ascii(name), frame.index]
        with naming("standard output"):
            print("\t".join(str(column) for column in columns if column is not None), flush=True)
    return failures


def _path(text: str) -> Path:
    if is_url(text):
        raise ArgumentTypeError(f"{text} is a URL. Download the file, or `mmdpd watch` the stream")
    return Path(text)


def _polygon(text: str) -> list[list[float]]:
    from mmdpd.pipeline.region import as_polygon

    try:
        numbers = [float(number) for number in re.findall(r"[^\s,;()\[\]]+", text)]
        as_polygon(corners := [[x, y] for x, y in zip(numbers[::2], numbers[1::2], strict=True)])
    except (ValueError, InputError) as error:
        raise ArgumentTypeError(
            'give three or more corners in pixels, as in "0,0 640,0 320,480"'
        ) from error
    return corners
