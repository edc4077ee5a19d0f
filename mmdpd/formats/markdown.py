from collections.abc import Sequence


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """A table whose first row is the header, and whose columns but the first hold figures."""
    table = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    first, *rest = (max(2, *map(len, column)) for column in zip(*table, strict=True))
    table.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in rest)])
    return "\n".join(
        f"| {' | '.join([row[0].ljust(first), *map(str.rjust, row[1:], rest)])} |" for row in table
    )
