"""Find the heads in photos and video, and print each count."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from mmdpd.cli import report
from mmdpd.cli.model_options import add_locator_options, locator_from, positive_integer
from mmdpd.errors import InputError

_OUTPUTS = {
    "pictures": "marked pictures and video",
    "csv": "counts.csv and points.csv",
    "plot": "a plot of count over time",
    "maps": "confidence and threshold maps",
    "nwpu": "NWPU-Crowd's text format",
    "labelme": "LabelMe files, to correct and train on",
    "coco": "a COCO keypoints file, to correct and train on",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="images, videos, folders"
    )
    add_locator_options(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="default: predictions, predictions-2, ..."
    )
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    parser.add_argument(
        "--region", type=_polygon, metavar='"X,Y X,Y X,Y ..."', help="count only in this polygon"
    )
    parser.add_argument(
        "--stride", type=positive_integer, default=1, metavar="N", help="every Nth frame of a video"
    )
    group = parser.add_argument_group("outputs", "Written beside predictions.jsonl.")
    for name, what in _OUTPUTS.items():
        group.add_argument(f"--{name}", action="store_true", help=what)


def run(args: Namespace) -> int:
    from mmdpd.formats.sources import find_sources
    from mmdpd.workflows.predict import choose_folder, predict

    outputs = [name for name in _OUTPUTS if getattr(args, name)]
    sources = find_sources(args.paths)
    folder = choose_folder(args.out, sources, outputs, args.overwrite)
    failures = 0
    for result in predict(locator_from(args), sources, folder, outputs, args.region, args.stride):
        if isinstance(result, InputError):
            report(result)
            failures += 1
            continue
        frame, heads = result
        name = str(frame.source.path)
        columns = [len(heads), name if name.isprintable() else ascii(name), frame.index]
        print("\t".join(str(column) for column in columns if column is not None), flush=True)
    unread = f" {failures} of {len(sources)} files could not be read whole." if failures else ""
    print(f"Results are in {folder}.{unread}", file=sys.stderr)
    return 1 if failures else 0


def _polygon(text: str) -> Any:
    from mmdpd.pipeline.region import as_polygon

    try:
        numbers = [float(number) for number in re.findall(r"[^\s,;()\[\]]+", text)]
        return as_polygon(list(zip(numbers[::2], numbers[1::2], strict=True)))
    except (ValueError, InputError) as error:
        raise ArgumentTypeError(
            'give three or more corners in pixels, as in "0,0 640,0 320,480"'
        ) from error
