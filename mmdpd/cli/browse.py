"""Draw a config's training crops with their masks, and print the pictures' paths."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli.run_options import add_config_options, config_from
from mmdpd.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: crops/ in the work dir")
    parser.add_argument("--count", type=int, default=16, metavar="N", help="default: %(default)s")


def run(args: Namespace) -> int:
    from mmdpd.workflows.browse import browse

    if not 1 <= args.count <= 1000:
        raise InputError(f"--count is {args.count}. Give a number from 1 to 1000.")
    config = config_from(args, any_segmentor=True)
    print(*browse(config, args.out or Path(config.work_dir, "crops"), args.count), sep="\n")
    return 0
