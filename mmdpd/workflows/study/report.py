"""What a sweep leaves beside its runs: tables and training curves, from result files alone."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mode

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from mmdpd.errors import InputError
from mmdpd.formats.files import replacing
from mmdpd.workflows.study.results import Result, read_results
from mmdpd.workflows.study.tables import Runs, by_base, make_tables

_CURVES = {
    "loss": "total loss",
    "threshold": "mean threshold on heads",
    "crowd/f1": "F1 on the source's validation split",
}


def write_report(folder: Path, targets: Sequence[str] | None) -> str:
    """Write tables.md, tables.tex and the curves, and return the Markdown.

    Args:
        targets: The tables' columns. By default, the set that most runs were scored on.
    """
    results = read_results(folder)
    if not results:
        raise InputError(f"{folder}: holds no finished run.")
    tables = list(make_tables(results, targets or mode(tuple(r.targets) for r in results)))
    if not tables:
        raise InputError(f"{folder}: no run has been scored on all of {', '.join(targets or ())}.")
    markdown = "\n".join(table.markdown() for table in tables)
    for suffix, text in (("md", markdown), ("tex", "\n".join(table.latex() for table in tables))):
        with replacing(folder / f"tables.{suffix}") as scratch:
            scratch.write_text(text, "utf-8")
    for base, runs in by_base(results).items():
        with replacing(folder / (f"curves_on_{base}.png" if base else "curves.png")) as scratch:
            _curves(runs).savefig(scratch, format="png")
    return markdown


def _curves(runs: Runs) -> Figure:
    """A line a config: the mean over its seeds."""
    figure = Figure(figsize=(15, 4.5 + len(runs) // 7 * 0.25), layout="constrained")
    panels = figure.subplots(1, len(_CURVES))
    for panel, (key, title) in zip(panels, _CURVES.items(), strict=True):
        for index, seeds in enumerate(runs.values()):
            style = ("-", "--", ":", "-.")[index // 10 % 4]
            panel.plot(
                *_mean_curve(seeds, key),
                style,
                color=colormaps["tab10"](index % 10),
                marker=".",
                markersize=3,
            )
        panel.set(title=title, xlabel="step")
    legend = figure.legend(panels[0].lines, list(runs), loc="outside lower center", ncols=7)
    for label in legend.get_texts():
        label.set_parse_math(False)
    return figure


def _mean_curve(seeds: list[Result], key: str) -> tuple[list[float], list[float]]:
    points = [(point["step"], point[key]) for run in seeds for point in run.curve if key in point]
    steps = sorted({step for step, _ in points})
    return steps, [float(np.mean([v for s, v in points if s == step])) for step in steps]
