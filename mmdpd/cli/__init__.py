"""The `mmdpd` command: argument parsing and printing only.

Each command is a module with `add_arguments(parser)` and `run(args) -> exit code`. It imports the
code that does the work inside `run`, so that `--help` stays instant.
"""

import argparse
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from mmdpd import __version__
from mmdpd.errors import InputError
from mmdpd.process import tune_process

COMMANDS = (
    "predict",
    "check",
    "evaluate",
    "analyze",
    "adapt",
    "finetune",
    "train",
    "test",
    "sweep",
    "export",
    "score",
)
# What an install for ONNX alone leaves out.
_BEYOND_ONNX = {
    "filelock",
    "huggingface_hub",
    "jinja2",
    "matplotlib",
    "mmengine",
    "mmseg",
    "safetensors",
    "torch",
}


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        report(f"warning: {record.getMessage()}")


_WARNINGS = _Warnings(logging.WARNING)


def main(argv: Sequence[str] | None = None) -> int:
    tune_process()
    args = _parser().parse_args(argv)
    logging.getLogger("mmdpd").addHandler(_WARNINGS)
    try:
        return args.run(args)
    except (InputError, OSError) as error:
        report(error)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in _BEYOND_ONNX:
            raise
        report(
            f"{error.name} is missing. Install mmdpd with its dependencies. Without them, only "
            "`predict --model FILE.onnx` finds heads."
        )
        return 1
    except KeyboardInterrupt:
        report("interrupted")
        return 130


def report(problem: object) -> None:
    """Tell the user of a problem, on stderr."""
    if isinstance(problem, OSError) and problem.filename:
        problem = f"{problem.filename}: {problem.strerror}."
    print(f"mmdpd: {problem}", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mmdpd", description="Find every head in a crowd image.")
    parser.add_argument("--version", action="version", version=f"mmdpd {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"mmdpd.cli.{name}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
