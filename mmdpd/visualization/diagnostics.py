"""The charts of `analyze`, drawn from its findings. A domain keeps one colour in all of them."""

from collections.abc import Callable, Iterator
from io import BytesIO
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

Findings = dict[str, Any]
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # A file's name stays text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.3,
}


def draw_figures(findings: Findings) -> dict[str, bytes]:
    """A PNG of each chart for which there is something to show."""
    pictures = {}
    with rc_context(_STYLE):
        for name, draw in FIGURES.items():
            figure = Figure((11, 3.8), dpi=110, layout="constrained")
            draw(figure, findings)
            if any(axes.has_data() for axes in figure.axes):
                domains = [_label(domain["name"]) for domain in findings["domains"]]
                keys = [Line2D([], [], color=f"C{i}", linewidth=4) for i in range(len(domains))]
                figure.legend(keys, domains, loc="outside right upper", frameon=False)
                figure.savefig(png := BytesIO(), format="png")
                pictures[name] = png.getvalue()
    return pictures


def _colours(figure: Figure, findings: Findings) -> None:
    axes, domains = figure.subplots(), findings["domains"]
    for index, domain in enumerate(domains):
        places = np.arange(3) + 0.6 * ((index + 0.5) / len(domains) - 0.5)
        axes.errorbar(places, domain["rgb_mean"], domain["rgb_deviation"], fmt=f"oC{index % 10}")
    axes.set_xticks(range(3), ["red", "green", "blue"])
    axes.set(ylim=(0, 255), ylabel="level")


def _head_sizes(figure: Figure, findings: Findings) -> None:
    axes = figure.subplots()
    for index, domain in enumerate(findings["domains"]):
        if size := domain["head_size"]:
            style = "-" if domain["head_size_is"] == "diagonal" else "--"
            axes.plot(size["edges"][1:], size["shares"], style, color=f"C{index}")
    _octaves(axes, "up to this diagonal, or dashed, this spacing (px)")
    axes.set(ylabel="share of heads", ylim=0)


def _confidence(figure: Figure, findings: Findings) -> None:
    for pair, colour, run in _by_model(figure, findings, columns=2):
        for axes, key in zip(pair, ("confidence", "threshold"), strict=True):
            _histogram(axes, run.get("head_pixels", {}).get(key), colour)
            axes.set(xlabel=key, ylabel="share of head pixels")


def _boxes(figure: Figure, findings: Findings) -> None:
    for pair, colour, run in _by_model(figure, findings, columns=2):
        for axes, key in zip(pair, ("confidence", "threshold"), strict=True):
            if spread := run.get("head_pixels", {}).get(key):
                box = dict(zip(("whislo", "q1", "med", "q3", "whishi"), spread["box"], strict=True))
                look: dict[str, Any] = dict(
                    boxprops={"facecolor": colour}, medianprops={"color": "black"}
                )
                axes.bxp(
                    [box],
                    [int(colour[1:])],
                    widths=0.6,
                    showfliers=False,
                    patch_artist=True,
                    **look,
                )
            axes.set(ylabel=key, ylim=(0, 1), xticks=[])


def _head_scores(figure: Figure, findings: Findings) -> None:
    for [axes], colour, run in _by_model(figure, findings):
        _histogram(axes, run["head_scores"], colour)
        axes.set(xlabel="score", ylabel="share of heads")


def _precision_recall(figure: Figure, findings: Findings) -> None:
    for [axes], colour, run in _by_model(figure, findings):
        if curve := run.get("precision_recall"):
            axes.plot(*([point[key] for point in curve] for key in ("recall", "precision")), colour)
            axes.plot(run["scores"]["recall"], run["scores"]["precision"], "o", color=colour)
        axes.set(xlabel="recall", ylabel="precision", xlim=(0, 101), ylim=(0, 101))


def _recall_by_size(figure: Figure, findings: Findings) -> None:
    for [axes], colour, run in _by_model(figure, findings):
        if sizes := run.get("recall_by_size"):
            middles = [max(size["at_least"], 4) * 2**0.5 for size in sizes]
            axes.plot(middles, [size["recall"] for size in sizes], "o-", color=colour)
        _octaves(axes, "diagonal, or for points their spacing (px)")
        axes.set(ylabel="recall", ylim=(0, 103))


def _by_model(
    figure: Figure, findings: Findings, columns: int = 1
) -> Iterator[tuple[list[Axes], str, Findings]]:
    """Each run, with its model's row of panels and its domain's colour."""
    models = list(dict.fromkeys(run["model"] for run in findings["runs"]))
    domains = [domain["name"] for domain in findings["domains"]]
    figure.set_figheight(0.6 + 3.2 * len(models))
    rows = figure.subplots(len(models), columns, squeeze=False)
    for run in findings["runs"]:
        row = rows[models.index(run["model"])]
        row[0].set_title(_label(run["model"], 60), loc="left")
        yield list(row), f"C{domains.index(run['domain'])}", run


def _histogram(axes: Axes, spread: Findings | None, colour: str) -> None:
    if spread:
        axes.stairs(spread["shares"], spread["edges"], color=colour, linewidth=1.5)


def _octaves(axes: Axes, label: str) -> None:
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks := 2 ** np.arange(2, 11), map(str, ticks))
    axes.set_xlabel(label)


def _label(name: str, width: int = 24) -> str:
    return fill(name if name.isprintable() else ascii(name), width, max_lines=3, placeholder="…")


FIGURES: dict[str, Callable[[Figure, Findings], None]] = {
    draw.__name__[1:]: draw
    for draw in (
        _colours,
        _head_sizes,
        _confidence,
        _boxes,
        _head_scores,
        _precision_recall,
        _recall_by_size,
    )
}
