"""Make one HTML page from a folder that `mmdpd watch` wrote, or is still writing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the --out of `mmdpd watch`")
    parser.add_argument("--title", help="the page's heading, such as the camera's place")


def run(args: Namespace) -> int:
    from mmdpd.workflows.report.page import write_report

    print(write_report(args.folder, args.title))
    return 0
