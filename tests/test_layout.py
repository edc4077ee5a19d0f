"""Imports run one way, as docs/contributing.md draws them."""

import ast
from graphlib import TopologicalSorter

from runs import ROOT

ROWS = [
    "heads",
    "pipeline formats",
    "models datasets evaluation monitoring visualization",
    "methods",
    "runtime engine",
    "workflows",
    "cli",
]
ROW_OF = {name: number for number, row in enumerate(ROWS) for name in row.split()}


def imports():
    """Each module's name, and those of the modules of ours that it imports."""
    for path in ROOT.glob("mmdpd/[!.]*/**/*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        names = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
        own = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        yield own, {name for name in names if name.startswith("mmdpd.")}


def test_no_package_imports_from_a_row_above_its_own():
    def row(module, default):
        return ROW_OF.get(module.split(".")[1], default)

    upward = [(a, b) for a, names in imports() for b in names if row(b, 0) > row(a, len(ROWS))]
    assert upward == []


def test_no_packages_import_each_other():
    graph = {}
    for module, names in imports():
        own = module.split(".")[1]
        graph.setdefault(own, set()).update({name.split(".")[1] for name in names} - {own})
    order = list(TopologicalSorter(graph).static_order())
    assert order[-1] == "cli"
