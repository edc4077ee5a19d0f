"""The `mmdpd` command: argument parsing and printing only.

Each command is a module with `add_arguments(parser)` and `run(args) -> exit code`. It imports the
code that does the work inside `run`, so that `--help` stays instant.
"""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from threading import current_thread, main_thread
from typing import NoReturn

from mmdpd import __version__
from mmdpd.errors import SUMMARY, InputError
from mmdpd.formats.stream_address import hide_secrets
from mmdpd.process import tune_process

COMMANDS = (
    "predict",
    "watch",
    "report",
    "check",
    "evaluate",
    "analyze",
    "adapt",
    "finetune",
    "browse",
    "train",
    "test",
    "sweep",
    "config",
    "export",
    "score",
)
_MODULES = {"report": "report_page"}  # `mmdpd.cli.report` is a function.
# What an install for ONNX alone leaves out.
_BEYOND_ONNX = {
    "huggingface_hub",
    "jinja2",
    "matplotlib",
    "mmengine",
    "mmseg",
    "safetensors",
    "scipy",
    "torch",
}


class _Warnings(logging.Handler):
    """Prints each warning as it comes, and the summary's when the command ends."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.summary: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.name == SUMMARY:
            self.summary.append(record.getMessage())
        else:
            report(f"warning: {record.getMessage()}")


@contextmanager
def _printing_warnings() -> Iterator[None]:
    logging.getLogger("mmdpd").addHandler(warnings := _Warnings())
    try:
        yield
    finally:
        logging.getLogger("mmdpd").removeHandler(warnings)
        for line in dict.fromkeys(warnings.summary):
            print(line, file=sys.stderr)


class _Stopped(KeyboardInterrupt):
    """A request to end, by the signal in its `args`."""


@contextmanager
def _stopping_tidily() -> Iterator[None]:
    """Have `kill` and a closed terminal unwind as Ctrl-C does, so that no temporary file stays."""
    command = os.getpid()

    def stop(number: int, _: object) -> None:
        if os.getpid() != command:  # A forked worker, which has nothing of its own to tidy.
            os._exit(128 + number)
        raise _Stopped(number)

    known = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # What `nohup` ignores stays ignored, and only the main thread may set a handler.
    numbers = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    with ExitStack() as stack:
        for number in numbers if current_thread() is main_thread() else []:
            stack.callback(signal.signal, number, signal.signal(number, stop))
        yield


def main(argv: Sequence[str] | None = None) -> int:
    tune_process()
    args = _parser().parse_args(argv)
    try:
        with _stopping_tidily(), _printing_warnings():
            return args.run(args)
    except (InputError, OSError) as error:
        report(error)
        return 1
    except ModuleNotFoundError as error:
        if error.name not in _BEYOND_ONNX:
            raise
        report(
            f"{error.name} is missing. Install mmdpd with its dependencies. Without them, only "
            "`predict` works, on a CPU, with general, large or an ONNX file. For its --plot, "
            "`pip install matplotlib` is enough."
        )
        return 1
    except KeyboardInterrupt as stop:
        report(" ".join(["interrupted.", *getattr(stop, "__notes__", [])]))
        return 128 + (stop.args[0] if isinstance(stop, _Stopped) else signal.SIGINT)


def report(problem: object) -> None:
    """Tell the user of a problem, on stderr."""
    notes = getattr(problem, "__notes__", [])
    if isinstance(problem, OSError) and problem.filename:
        problem = f"{problem.filename}: {problem.strerror}."
    print(f"mmdpd: {hide_secrets(str(problem))}", *notes, file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(hide_secrets(message))  # It quotes the arguments, and so a camera's URL.


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("mmdpd", description="Find every head in a crowd image.")
    parser.add_argument("--version", action="version", version=f"mmdpd {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"mmdpd.cli.{_MODULES.get(name, name)}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
