"""Adapt a model to a camera from its unlabelled frames, and write a model file."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli import report
from mmdpd.cli.label_options import add_label_options, label_options, refuse_unused
from mmdpd.cli.model_options import (
    add_model_options,
    add_model_output,
    model_output,
    positive_integer,
)
from mmdpd.cli.run_options import add_cfg_options, config_from


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="FOLDER_OR_VIDEO", help="frames spread over time"
    )
    add_model_output(parser)
    add_model_options(parser)
    parser.add_argument(
        "--source",
        type=Path,
        metavar="FOLDER",
        help="labelled images of other cameras, if any. The label options are for these",
    )
    parser.add_argument(
        "--keep-still",
        action="store_true",
        help="don't take the few heads that never move for mannequins and posters",
    )
    parser.add_argument(
        "--steps", type=positive_integer, metavar="N", help="default: as in shipped/adapt.py"
    )
    add_cfg_options(parser)
    add_label_options(parser)


def run(args: Namespace) -> int:
    from mmdpd.runtime.model_file import ModelFile
    from mmdpd.workflows.adaptation.adapt import adapt

    out, config = model_output(args), config_from(args, "shipped/adapt")
    config.labelling.keep_still |= args.keep_still
    config.train_cfg.max_iters = args.steps or config.train_cfg.max_iters
    if not args.source:
        refuse_unused(label_options(args), "it is for the labels of --source")
    source = args.source and dict(
        type="CrowdDataset", data_root=str(args.source), **label_options(args)
    )
    adapted = adapt(ModelFile.read(args.model), args.paths, config, source)
    adapted.model.save(out)
    if adapted.collapse:
        report(f"warning: not adapted, as {adapted.collapse}. {out} has the starting weights.")
    else:
        print(f"Adapted to {adapted.heads:,} heads in {adapted.frames} frames.", file=sys.stderr)
        if adapted.fixtures:
            print(
                f"About {adapted.fixtures / adapted.frames:.1f} more heads in each frame never "
                "moved, and were learned as background. If they are people, run again with "
                "--keep-still.",
                file=sys.stderr,
            )
    print(out)
    return 0
