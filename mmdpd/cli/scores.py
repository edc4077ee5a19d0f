"""What the commands that print scores have in common."""

import json
import math
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from typing import Any

from mmdpd.formats.markdown import markdown_table

_ACCURACY = ("f1", "precision", "recall")


def add_radius_option(parser: ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--radius",
        type=_radius,
        metavar="large|small|PIXELS",
        help=f"how near a prediction must be to a head; default: {default}",
    )


def print_scores(name: str, scores: Mapping[str, Any], as_json: bool) -> None:
    """One set of scores, with recall by size level where the labels have levels."""
    if as_json:
        print(json.dumps(scores))
        return
    print(format_table({name: scores}))
    levels = {key[-1]: value for key, value in scores.items() if key.startswith("recall_level_")}
    if levels:
        print("\nRecall by size level:", ", ".join(f"{k}: {v:.2f}" for k, v in levels.items()))


def format_table(rows: Mapping[str, Mapping[str, Any]]) -> str:
    """A Markdown table with a row a target."""
    table = [["Target", "Images", "F1", "Precision", "Recall", "Radius", "MAE", "RMSE", "Bias"]]
    for name, scores in rows.items():
        has_no_head = scores.get("tp") == scores.get("fn") == 0  # Then only the counts tell.
        accuracy = ["-" if has_no_head else _figure(scores, key) for key in _ACCURACY]
        radius = scores["radius"]
        radius = radius if isinstance(radius, str) else f"{radius:g} px"
        counts = _figure(scores, "mae"), _figure(scores, "rmse"), _figure(scores, "bias", "+")
        table.append([name, str(scores["images"]), *accuracy, radius, *counts])
    return markdown_table(table)


def _figure(scores: Mapping[str, Any], key: str, sign: str = "") -> str:
    return f"{scores[key]:{sign}.2f}" if key in scores else "-"


def _radius(text: str) -> str | float:
    if text.lower() in ("large", "small"):
        return text.lower()
    try:
        pixels = float(text)
    except ValueError:
        pixels = math.nan
    if not 0 < pixels < math.inf:
        raise ArgumentTypeError(f"{text!r} is not large, small or a number of pixels above 0")
    return pixels
