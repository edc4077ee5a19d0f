"""The options of the commands that read or write a model file."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from mmdpd.errors import InputError

if TYPE_CHECKING:
    from mmdpd.runtime.locator import Locator

_AT_ONCE = 4  # Frames. Cores that take a frame each wait less than cores that share one.


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", metavar="NAME|FILE", help="general (the default), large, shha, or a model file"
    )
    add_plugin_option(parser)


def add_plugin_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--plugin",
        action="append",
        type=_imported,
        metavar="MODULE",
        help="import a module that registers parts which the model file names",
    )


def add_locator_options(parser: ArgumentParser) -> None:
    add_model_options(parser)
    parser.add_argument(
        "--fast", action="store_true", help="look closely at less; misses more tiny heads"
    )
    parser.add_argument(
        "--min-score", type=_score, metavar="S", help="drop weaker heads; default: the model's own"
    )


def locator_from(args: Namespace, frames: float = 1) -> Locator:
    """The locator that the options describe, set up for about this many frames."""
    from mmdpd.runtime.locator import Locator

    at_once = _AT_ONCE if frames >= 2 * _AT_ONCE else 1
    return Locator(args.model, fast=args.fast, min_score=args.min_score, at_once=at_once)


def add_model_output(parser: ArgumentParser, what: str = "the model file") -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", required=True, help=what)
    parser.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")


def model_output(args: Namespace, onnx: bool = False) -> Path:
    """Where to write the model file, checked before any work is done."""
    from mmdpd.formats.files import check_writable
    from mmdpd.runtime.settings import is_onnx

    if is_onnx(args.out) and not onnx:
        raise InputError(f"{args.out}: write a .safetensors file, and `mmdpd export` that as ONNX.")
    if args.out.is_dir():
        raise InputError(f"{args.out}: is a folder. Name a file, such as model.safetensors.")
    if args.out.exists() and not args.overwrite:
        raise InputError(f"{args.out}: is there already. Choose another --out, or --overwrite.")
    check_writable(args.out)
    return args.out


def positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def _score(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"{text!r} is not a number above 0, and at most 1")


def _imported(module: str) -> str:
    try:
        return import_module(module).__name__
    except ImportError as error:
        raise ArgumentTypeError(f"{error}. Install it, or put it on PYTHONPATH") from error
