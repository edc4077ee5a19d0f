"""Charts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mmdpd.formats.files import replacing

Lines = Mapping[str, Sequence[tuple[float, int]]]


def plot_counts(path: Path, panels: Mapping[str, Lines]) -> None:
    """Named lines of head counts, in a panel for each name of a horizontal axis."""
    figure = Figure((9.6, 1 + 3.6 * len(panels)), dpi=160, layout="constrained")
    column = figure.subplots(len(panels), squeeze=False)[:, 0]
    for axes, (horizontal, lines) in zip(column, panels.items(), strict=True):
        for line in lines.values():
            axes.plot(*zip(*line, strict=True), marker="o" if len(line) < 60 else "", markersize=4)
        most = max(count for line in lines.values() for _, count in line)
        axes.set(xlabel=horizontal, ylabel="Heads", ylim=(0, 1.15 * max(most, 1)))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2, 5, 10)))
        axes.grid(axis="y", alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        if len(lines) > 1:
            for text in axes.legend(axes.lines, list(lines), frameon=False).get_texts():
                text.set_parse_math(False)  # A file's name stays text.
    with replacing(path) as scratch:
        figure.savefig(scratch, format="png")
