"""The options of the commands that run a config: MMSegmentation's usual ones."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from mmdpd.errors import InputError

if TYPE_CHECKING:
    from mmengine.config import Config


def add_config_options(parser: ArgumentParser) -> None:
    parser.add_argument("config", metavar="CONFIG", help="a file, or a name such as dpd_r18_shha")
    add_override_options(parser)


def add_override_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--base", metavar="CONFIG", help="run a baseline or an ablation on this, such as iim_shha"
    )
    add_cfg_options(parser)


def add_cfg_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        type=_assignment,
        metavar="KEY=VALUE",
        help="override settings, as in train_cfg.max_iters=500",
    )


def add_run_options(parser: ArgumentParser) -> None:
    parser.add_argument("--work-dir", metavar="DIR", help="default: work_dirs/<config's name>")
    parser.add_argument(
        "--launcher",
        choices=("none", "pytorch", "slurm", "mpi"),
        help="default: pytorch under torchrun, else none",
    )
    parser.add_argument("--local-rank", "--local_rank", type=int, help="ignored; for old launchers")


def overrides(args: Namespace) -> dict[str, Any]:
    """The values of `--cfg-options`, by their dotted keys."""
    from mmengine.config import DictAction

    parsed = Namespace(options=None)
    DictAction([], "options")(ArgumentParser(), parsed, args.cfg_options)
    return parsed.options


def config_from(args: Namespace, name: str | None = None, any_segmentor: bool = False) -> Config:
    """The config that the arguments name, or the one called `name`, with their overrides."""
    from mmdpd.config import load_config

    name = name or args.config
    config = load_config(name, overrides(args), getattr(args, "base", None))
    if "model" not in config:
        raise InputError(f"{name}: has no model. Inherit from a shipped config.")
    if not (any_segmentor or "locator" in config.model):
        raise InputError(
            f"{name}: has no model.locator. Other segmentors only train, test and browse, and "
            "take their backbone's weights from its init_cfg."
        )
    config.work_dir = getattr(args, "work_dir", None) or config.work_dir
    return config


def _assignment(text: str) -> str:
    if "=" not in text:
        raise ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return text
