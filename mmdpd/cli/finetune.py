"""Fine-tune a model on a folder of labelled images, and write a model file."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mmdpd.cli.label_options import add_label_options, label_options
from mmdpd.cli.model_options import (
    add_model_options,
    add_model_output,
    model_output,
    positive_integer,
)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", type=Path, help="images and their labels")
    add_model_output(parser)
    add_model_options(parser)
    parser.add_argument(
        "--steps", type=positive_integer, metavar="N", help="default: 500, for some 20 images"
    )
    add_label_options(parser)


def run(args: Namespace) -> int:
    out = model_output(args)  # Before the imports, which take seconds.

    from mmdpd.runtime.model_file import ModelFile
    from mmdpd.workflows.finetune import finetune

    finetune(ModelFile.read(args.model), args.folder, args.steps, **label_options(args)).save(out)
    print(out)
    return 0
