"""Score a model on a folder of labelled images."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli.label_options import add_label_options, label_options
from mmdpd.cli.model_options import add_locator_options, locator_from
from mmdpd.cli.scores import add_radius_option, print_scores


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="images and their labels")
    add_locator_options(parser)
    add_radius_option(parser, "large for boxes, 8 pixels for points")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--show-dir", type=Path, metavar="DIR", help="draw hits, misses and false alarms here"
    )
    add_label_options(parser)


def run(args: Namespace) -> int:
    from mmdpd.datasets.crowd import CrowdDataset
    from mmdpd.workflows.evaluate import evaluate

    dataset = CrowdDataset(str(args.folder), radius=args.radius, **label_options(args))
    scores = evaluate(locator_from(args, len(dataset)), dataset, args.show_dir)
    print_scores(args.folder.absolute().name, scores, args.json)
    return 0
