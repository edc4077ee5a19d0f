"""Make a model file, which `predict` takes, from a run's checkpoint."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli.model_options import add_model_output, model_output
from mmdpd.cli.run_options import add_config_options, config_from


def add_arguments(parser: ArgumentParser) -> None:
    add_config_options(parser)
    parser.add_argument("checkpoint", metavar="CHECKPOINT", type=Path)
    add_model_output(parser)


def run(args: Namespace) -> int:
    from mmdpd.inference.model_file import ModelFile

    out = model_output(args)
    ModelFile.from_run(config_from(args), args.checkpoint).save(out)
    print(out)
    return 0
