"""Train a config, and print the path of the checkpoint to use."""

from argparse import ArgumentParser, Namespace

from mmdpd.cli.run_options import add_config_options, add_run_options, config_from


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)
    add_run_options(parser)
    parser.add_argument("--resume", action="store_true", help="go on from the latest checkpoint")
    parser.add_argument(
        "--backbone-weights",
        metavar="FILE|none",
        help="a local file, or a random start, in place of the Hugging Face Hub",
    )
    parser.add_argument(
        "--amp", action="store_true", help="ignored: precision follows the hardware"
    )


def run(args: Namespace) -> int:
    from mmdpd.engine.runs import train

    config = config_from(args, any_segmentor=not args.backbone_weights)
    config.resume = args.resume or config.get("resume", False)
    locator = config.model.get("locator")
    if args.backbone_weights == "none":
        locator.backbone_weights = None
        if "frozen_stages" in locator.backbone:  # Random weights are not worth keeping.
            locator.backbone.frozen_stages = -1
    elif args.backbone_weights:
        locator.backbone_weights = args.backbone_weights
    if checkpoint := train(config, args.launcher):
        print(checkpoint)
    return 0
