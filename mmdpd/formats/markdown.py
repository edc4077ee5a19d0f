"""Tables of figures in Markdown."""

from collections.abc import Sequence


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is the header, and whose columns but the first hold figures."""
    from prettytable import PrettyTable, TableStyle  # Here, so that `--help` doesn't load it.

    header, *body = ([cell.replace("|", r"\|") for cell in row] for row in rows)
    table = PrettyTable(header, align="r")
    table.align[header[0]] = "l"
    table.add_rows(body)
    table.set_style(TableStyle.MARKDOWN)
    return table.get_string()
