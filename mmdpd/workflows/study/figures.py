"""A sweep's training curves, and the paper's Figs. 10 and 11."""

from collections.abc import Iterator, Sequence
from fnmatch import filter as matching
from statistics import fmean

from matplotlib import colormaps
from matplotlib.figure import Figure

from mmdpd.workflows.study.results import Result
from mmdpd.workflows.study.tables import Runs

_CURVES = {
    "loss": "total loss",
    "threshold": "mean threshold on heads",
    "crowd/f1": "F1 on the source's validation split",
}
_STRONG_LOSS = {"dpd": "Dice + L1", "dpd_l1_only": "L1 alone"}
_SCORES = {"f1": "F1", "precision": "precision", "recall": "recall"}


def make_figures(runs: Runs, targets: Sequence[str]) -> Iterator[tuple[str, Figure]]:
    """By name, each figure that these runs have the rows for."""
    yield "curves", _curves(runs, _CURVES)
    if _STRONG_LOSS.keys() <= runs.keys():
        pair = {label: runs[name] for name, label in _STRONG_LOSS.items()}
        yield "fig_10", _curves(pair, {key: _CURVES[key] for key in ("crowd/f1", "threshold")})
    if batches := matching(runs, "batch_*"):
        scored = {
            name: [run for run in runs.get(name, ()) if set(targets) <= run.targets.keys()]
            for name in ("erm", *batches, "momentum")
        }
        if scored := {name: seeds for name, seeds in scored.items() if seeds}:
            yield "fig_11", _boxes(scored, targets)


def _curves(runs: Runs, titles: dict[str, str]) -> Figure:
    """A line a config: the mean over its seeds."""
    figure = Figure(figsize=(5 * len(titles), 4.5 + len(runs) // 7 * 0.25), layout="constrained")
    panels = figure.subplots(1, len(titles))
    for panel, (key, title) in zip(panels, titles.items(), strict=True):
        for index, seeds in enumerate(runs.values()):
            panel.plot(
                *_mean_curve(seeds, key),
                ("-", "--", ":", "-.")[index // 10 % 4],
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
    return steps, [fmean(v for s, v in points if s == step) for step in steps]


def _boxes(runs: Runs, targets: Sequence[str]) -> Figure:
    """A box a config, from its worst seed to its best."""
    figure = Figure(figsize=(15, 4.5), layout="constrained")
    for panel, (key, title) in zip(figure.subplots(1, len(_SCORES)), _SCORES.items(), strict=True):
        values = [
            [fmean(run.targets[name]["scores"][key] for name in targets) for run in seeds]
            for seeds in runs.values()
        ]
        panel.boxplot(values, whis=(0, 100))
        panel.set_xticks(range(1, len(runs) + 1), list(runs), parse_math=False)
        panel.set_title(f"{title}, mean of {', '.join(targets)}", parse_math=False)
    return figure
