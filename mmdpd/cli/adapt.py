"""Adapt a model to a camera from its unlabelled frames, and write a model file."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from mmdpd.cli import report
from mmdpd.cli.label_options import add_label_options, label_options, refuse_unused
from mmdpd.cli.model_options import (
    add_model_options,
    add_model_output,
    model_output,
    positive_integer,
)
from mmdpd.cli.run_options import add_cfg_options, config_from

if TYPE_CHECKING:
    from mmdpd.workflows.adaptation.adapt import Adapted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="FOLDER_OR_VIDEO", help="frames spread over time"
    )
    add_model_output(parser)
    add_model_options(parser)
    parser.add_argument(
        "--teacher", metavar="NAME|FILE", help="label the frames with this model, such as large"
    )
    parser.add_argument(
        "--source",
        type=Path,
        metavar="FOLDER",
        help="labelled images of other cameras, if any. The label options are for these",
    )
    parser.add_argument(
        "--keep-still",
        action="store_true",
        help="don't take the few heads that stay for a long time for mannequins and posters",
    )
    parser.add_argument("--leco", action="store_true", help="add LeCo's loss; slower")
    parser.add_argument("--steps", type=positive_integer, metavar="N", help="default: 400")
    add_cfg_options(parser)
    add_label_options(parser)


def run(args: Namespace) -> int:
    out = model_output(args)  # Before the imports, which take seconds.

    from mmdpd.formats.files import STILL_PLACES, check_writable
    from mmdpd.runtime.locator import Locator
    from mmdpd.runtime.model_file import ModelFile
    from mmdpd.visualization.pictures import save_picture
    from mmdpd.workflows.adaptation.adapt import adapt

    options = label_options(args)
    if not args.source:
        refuse_unused(options, "it is for the labels of --source")
    config = config_from(args, "shipped/adapt_leco" if args.leco else "shipped/adapt")
    check_writable(picture := out.with_name(out.stem + STILL_PLACES))
    config.labelling.keep_still |= args.keep_still
    config.train_cfg.max_iters = args.steps or config.train_cfg.max_iters
    source = args.source and dict(type="CrowdDataset", data_root=str(args.source), **options)
    model = ModelFile.read(args.model)
    adapted = adapt(model, args.paths, config, Locator(args.teacher or args.model), source)
    adapted.model.save(out)
    if adapted.places is None:
        picture.unlink(missing_ok=True)  # It was of the model that has just been replaced.
    else:
        save_picture(picture, adapted.places)
    _describe(adapted, out, picture)
    print(out)
    return 0


def _describe(adapted: Adapted, out: Path, picture: Path) -> None:
    if adapted.collapse:
        report(f"warning: not adapted, as {adapted.collapse}. {out} has the starting weights.")
        return
    lines = [f"Adapted to {adapted.heads:,} heads in {adapted.frames} frames."]
    if adapted.places is not None:
        lines.append(
            f"The places in {picture} stayed the same for a long time, and were learned as "
            f"background: about {adapted.fixtures / adapted.frames:.1f} heads in each frame."
        )
    elif adapted.in_doubt:
        lines.append(
            f"About {adapted.in_doubt / adapted.frames:.1f} heads in each frame never moved, and "
            "stay heads, as the frames don't show that much time has passed. To have mannequins "
            "and posters learned as background, give 80 frames over an hour or more."
        )
    print(*lines, sep="\n", file=sys.stderr)
