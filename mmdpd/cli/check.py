"""Count a labelled folder's images and heads, and list every problem in it."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mmdpd.cli.label_options import add_label_options, label_options

if TYPE_CHECKING:
    from mmdpd.workflows.check import Report


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="images and their labels")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--draw", metavar="DIR", type=Path, help="draw each image's labels and training mask here"
    )
    add_label_options(parser)


def run(args: Namespace) -> int:
    from mmdpd.workflows.check import check_folder

    report = check_folder(args.folder, args.draw, **label_options(args))
    print(json.dumps(asdict(report), default=str) if args.json else _as_text(report))
    return int(any(problem.severity == "error" for problem in report.problems))


def _as_text(report: Report) -> str:
    errors = sum(problem.severity == "error" for problem in report.problems)
    # The problems come first, so that a long list doesn't push the figures off the screen.
    lines = [f"{problem.severity}: {problem}" for problem in report.problems]
    lines += [
        "",
        f"images    {report.images:,} ({report.empty_images:,} empty)",
        f"heads     {report.heads:,}",
        f"labels    {', '.join(report.formats) or 'none'}",
        f"errors    {errors:,}",
        f"warnings  {len(report.problems) - errors:,}",
    ]
    if report.ranges:
        lines += ["", f"{'':20}{'min':>10}{'median':>10}{'max':>10}"]
    for name, spread in report.ranges.items():
        figures = "".join(f"{value:10,g}" for value in spread.values())
        lines.append(f"{name.replace('_px', ' (px)').replace('_', ' '):20}{figures}")
    return "\n".join(lines).strip()
