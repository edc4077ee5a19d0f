"""The manual's tables of results, each generated from a file in `results/`."""

import json
import re
from pathlib import Path

from mmdpd.formats.markdown import markdown_table

RESULTS, DOCS = (
    Path(__file__).absolute().parent / "results",
    Path(__file__).absolute().parents[1] / "docs",
)
TABLE = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def report(table, row, keys=1, record=False):
    """Print a row. A recorded one updates the table's row that has the same first `keys` cells."""
    print(", ".join(f"{name}: {cell}" for name, cell in row.items()), flush=True)
    if not record:
        return
    path = RESULTS / f"{table}.json"
    rows = {}
    for each in [*(json.loads(path.read_text()) if path.exists() else []), row]:
        rows.setdefault(tuple(each.values())[:keys], {}).update(each)
    path.write_text(json.dumps(list(rows.values()), indent=1, ensure_ascii=False) + "\n")
    for page in DOCS.glob("*.md"):
        if (text := with_tables(page.read_text())) != page.read_text():
            page.write_text(text)


def score_cells(scores):
    figures = dict(F1="f1", Precision="precision", Recall="recall", MAE="mae")
    cells = {title: f"{scores[key]:.1f}" for title, key in figures.items()}
    return {"Images": str(scores["images"]), **cells, "Bias": f"{scores['bias']:+.1f}"}


def with_tables(page):
    def table(found):
        if not (path := RESULTS / f"{found[2]}.json").exists():
            return found[0]
        rows = json.loads(path.read_text())
        names = dict.fromkeys(name for row in rows for name in row)
        columns = [name for name in names if any(row.get(name) for row in rows)]
        cells = [[row.get(name, "") for name in columns] for row in rows]
        return f"{found[1]}\n{markdown_table([columns, *cells])}\n\n{found[3]}"

    return TABLE.sub(table, page)
