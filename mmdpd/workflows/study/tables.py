"""From result files to the paper's tables, in Markdown and LaTeX."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import filter as matching
from itertools import product
from statistics import fmean, stdev
from typing import NamedTuple

from mmdpd.errors import InputError
from mmdpd.formats.markdown import markdown_table
from mmdpd.workflows.study.results import Result

# Each table's rows, as patterns of config names.
_TABLES = {
    "The parts of DPD (Table 3)": ("erm", "momentum", "dpd", "dpd_l1_only"),
    "Other proxy domains (Table 4)": ("erm", "mc_dropout", "colour_jitter", "*_noise_*", "dpd"),
    "Other methods (Table 5)": ("fixed_*", "rsc", "efdm", "irm", "coral", "erm", "*_study", "dpd"),
    "A longer DPD phase": ("erm_long", "dpd_long"),
    "Batch sizes (Fig. 11)": ("batch_*", "erm", "momentum"),
}
_OTHERS = "Other configs"
_ANCHORS = ("erm", "dpd")  # What the others are compared with.
_LATEX = {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "±": r"$\pm$"}

Runs = dict[str, list[Result]]  # A config's seeds, by its name.


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # The first is the header.

    def markdown(self) -> str:
        return f"## {self.title}\n\n{markdown_table(self.rows)}\n"

    def latex(self) -> str:
        header, *body = (" & ".join(map(_escaped, row)) + r" \\" for row in self.rows)
        lines = [
            r"\begin{table*}",
            rf"\caption{{{_escaped(self.title)}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.rows[0]) - 1)}}}",
            *(r"\hline", header, r"\hline", *body, r"\hline"),
            r"\end{tabular}",
            r"\end{table*}",
        ]
        return "\n".join(lines) + "\n"


def by_base(results: Iterable[Result]) -> dict[str | None, Runs]:
    grouped: dict[str | None, Runs] = defaultdict(lambda: defaultdict(list))
    for result in results:
        grouped[result.base][result.config].append(result)
    return grouped


def make_tables(results: Sequence[Result], targets: Sequence[str]) -> Iterator[Table]:
    """The tables that have more than their anchors. A row has the seeds scored on every target."""
    header = ["Config", "Seeds", "Steps"]
    header += [
        f"{name} {column}" for name in targets for column in ("F1", "P / R", "best", "split")
    ]
    header += ["Mean F1", "Mean best", "Mean split"] * (len(targets) > 1) + ["Threshold"]
    for base, runs in by_base(r for r in results if set(targets) <= r.targets.keys()).items():
        _check_alike([run for seeds in runs.values() for run in seeds], targets)
        on_base = f", on {base}" if base else ""
        tables = {
            title: [name for pattern in patterns for name in matching(runs, pattern)]
            for title, patterns in _TABLES.items()
        }
        tables = {title: names for title, names in tables.items() if _says_more(title, names)}
        if others := [name for name in runs if not any(name in t for t in tables.values())]:
            tables[_OTHERS] = list(dict.fromkeys([*(a for a in _ANCHORS if a in runs), *others]))
        for title, names in tables.items():
            rows = [_row(name, runs[name], targets) for name in names]
            yield Table(title + on_base, [header, *rows])
        rows = [[name, *(_uncertainty(runs[name], target) for target in targets)] for name in runs]
        yield Table(f"Uncertainty on head pixels (Table 2){on_base}", [["Config", *targets], *rows])


def _check_alike(results: list[Result], targets: Sequence[str]) -> None:
    first = results[0]
    for result, target in product(results, targets):
        if result.targets[target]["dataset"] != first.targets[target]["dataset"]:
            raise InputError(
                f"{target} is not the same target for {first.config}, seed {first.seed}, and for "
                f"{result.config}, seed {result.seed}. Sweep both with the same options."
            )


def _says_more(title: str, names: list[str]) -> bool:
    """Whether a table has a row that no earlier one has. The first needs only a row."""
    first_title, first_names = next(iter(_TABLES.items()))
    return bool(names) if title == first_title else bool(set(names) - set(first_names))


def _row(name: str, seeds: list[Result], targets: Sequence[str]) -> list[str]:
    def by_seed(decoder: str, score: str, over: Sequence[str]) -> list[float]:
        return [fmean(run.targets[target][decoder][score] for target in over) for run in seeds]

    def best(over: Sequence[str]) -> str:
        if not all("shifted" in run.targets[target] for run in seeds for target in over):
            return "-"
        f1, shift = (fmean(by_seed("shifted", score, over)) for score in ("f1", "shift"))
        return f"{f1:.1f} ({shift:+.2f})"

    row = [name, str(len(seeds)), "/".join(sorted({f"{run.steps:,}" for run in seeds}))]
    for target in targets:
        precision, recall = (fmean(by_seed("scores", s, [target])) for s in ("precision", "recall"))
        f1, split = (spread(by_seed(decoder, "f1", [target])) for decoder in ("scores", "split"))
        row += [f1, f"{precision:.1f} / {recall:.1f}", best([target]), split]
    if len(targets) > 1:
        f1, split = (spread(by_seed(decoder, "f1", targets)) for decoder in ("scores", "split"))
        row += [f1, best(targets), split]
    logged = [[point["threshold"] for point in run.curve if "threshold" in point] for run in seeds]
    return [*row, f"{fmean(values[-1] for values in logged):.2f}" if all(logged) else "-"]


def _uncertainty(seeds: list[Result], target: str) -> str:
    values = [run.targets[target].get("uncertainty") for run in seeds]
    return "-" if None in values else f"{fmean(v for v in values if v is not None):.3f}"


def spread(values: list[float]) -> str:
    """The mean, and over several seeds their sample deviation."""
    return f"{fmean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^±&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), text)
