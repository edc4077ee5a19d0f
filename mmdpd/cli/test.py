"""Score a checkpoint on a config's target datasets, a row a target."""

import json
import sys
from argparse import ArgumentParser, Namespace
from datetime import datetime
from pathlib import Path

from mmdpd.cli.run_options import add_config_options, add_run_options, config_from
from mmdpd.cli.scores import add_radius_option, format_table


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument(
        "checkpoint", metavar="CHECKPOINT", help="a checkpoint, or a model's file or name"
    )
    add_run_options(parser)
    parser.add_argument("--targets", nargs="+", metavar="NAME", help="default: all that are there")
    parser.add_argument(
        "--tta", action="store_true", help="average the maps with those of the mirror image"
    )
    add_radius_option(parser, "each target's own")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="the scores as JSON; default: in the work dir"
    )
    parser.add_argument(
        "--show-dir", type=Path, metavar="DIR", help="draw hits, misses and false alarms here"
    )
    parser.add_argument(
        "--submission-dir",
        type=Path,
        metavar="DIR",
        help="write NWPU's format here, a file a target",
    )


def run(args: Namespace) -> int:
    from mmdpd.engine.testing import add_tta, score_targets
    from mmdpd.formats.files import replacing
    from mmdpd.runtime.names import NAMED

    config = config_from(args, any_segmentor=True)
    if args.tta:
        add_tta(config)
    scores = score_targets(
        config,
        str(NAMED.get(args.checkpoint, args.checkpoint)),
        args.targets,
        args.radius,
        args.show_dir,
        args.submission_dir,
        args.launcher,
    )
    if scores is not None:
        print(format_table(scores))
        out = args.out or Path(config.work_dir, f"scores_{datetime.now():%Y%m%d_%H%M%S}.json")
        document = dict(
            version=1, config=args.config, checkpoint=args.checkpoint, tta=args.tta, targets=scores
        )
        with replacing(out) as scratch:
            scratch.write_text(json.dumps(document, indent=2), "utf-8")
        print(f"Saved {out}", file=sys.stderr)
    return 0
