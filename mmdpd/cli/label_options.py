"""The options of every command that reads a labelled folder."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mmdpd.errors import InputError


def add_label_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("labels", "Needed only if the folder leaves a doubt.")
    group.add_argument("--images", metavar="DIR", type=_from_here, help="the folder of images")
    group.add_argument("--labels", metavar="PATH", type=_from_here, help="a label file or folder")
    group.add_argument(
        "--format",
        help="voc, cvat, coco, labelme, cclabeler, nwpu, label-studio, via, mat, npy, mot, csv, "
        "makesense, yolo or jhu; or, for a table or an array whose columns don't tell, points, "
        "xyxy, xywh, cxcywh or corners",
    )
    group.add_argument(
        "--classes", nargs="+", metavar="NAME", help="the classes that are heads, or '*' for all"
    )
    group.add_argument(
        "--unlabelled",
        "--unlabeled",
        choices=("empty", "skip"),
        help="an image without labels has nobody in it, or is to be left out",
    )
    group.add_argument(
        "--drawn-on",
        choices=("upright", "stored"),
        help="how the labelling tool showed photos that have an EXIF rotation",
    )


def label_options(args: Namespace) -> dict[str, Any]:
    """The keyword arguments for `read_folder`."""
    names = ("images", "labels", "format", "classes", "unlabelled", "drawn_on")
    return {name: getattr(args, name) for name in names}


def refuse_unused(options: dict[str, Any], reason: str) -> None:
    """An option that was given and can't take effect is an error."""
    if given := [name.replace("_", "-") for name, value in options.items() if value]:
        raise InputError(f"--{given[0]} can't take effect: {reason}. Leave it out.")


def _from_here(path: str) -> str:
    """A path that exists as typed is meant as typed; any other starts from the folder."""
    return str(Path(path).absolute()) if Path(path).exists() else path
