"""What a sweep leaves beside its runs: tables and figures, from result files alone."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mode

from mmdpd.errors import InputError
from mmdpd.formats.files import replacing
from mmdpd.workflows.study.figures import make_figures
from mmdpd.workflows.study.results import read_results
from mmdpd.workflows.study.tables import by_base, make_tables


def write_report(folder: Path, targets: Sequence[str] | None) -> str:
    """Write tables.md, tables.tex and the figures, and return the Markdown.

    Args:
        targets: The tables' columns. By default, the set that most runs were scored on.
    """
    results = read_results(folder)
    if not results:
        raise InputError(f"{folder}: holds no finished run.")
    targets = targets or mode(tuple(result.targets) for result in results)
    tables = list(make_tables(results, targets))
    if not tables:
        raise InputError(f"{folder}: no run has been scored on all of {', '.join(targets)}.")
    markdown = "\n".join(table.markdown() for table in tables)
    for suffix, text in (("md", markdown), ("tex", "\n".join(table.latex() for table in tables))):
        with replacing(folder / f"tables.{suffix}") as scratch:
            scratch.write_text(text, "utf-8")
    for base, runs in by_base(results).items():
        for name, figure in make_figures(runs, targets):
            with replacing(folder / f"{name}{f'_on_{base}' if base else ''}.png") as scratch:
                figure.savefig(scratch, format="png")
    return markdown
