"""Score a text file of predictions against a text file of ground truth."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli.scores import add_radius_option, print_scores


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "predictions", metavar="PREDICTIONS", type=Path, help="a line an image: id N x y x y ..."
    )
    parser.add_argument(
        "ground_truth", metavar="GROUND_TRUTH", type=Path, help="id N x y small large level ..."
    )
    add_radius_option(parser, "large")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: Namespace) -> int:
    from mmdpd.evaluation.text_files import score_files

    scores = score_files(args.predictions, args.ground_truth, args.radius or "large")
    print_scores(args.ground_truth.stem, scores, args.json)
    return 0
