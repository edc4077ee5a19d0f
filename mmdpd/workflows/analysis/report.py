"""The findings as files: one page that needs no other, and its figures as JSON and PNG."""

import json
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mmdpd.formats.files import replacing
from mmdpd.visualization.diagnostics import FIGURES, draw_figures

PAGE, JSON = "report.html", "report.json"
FILES = (PAGE, JSON, *(f"{name}.png" for name in FIGURES))
_FEW_HEADS = 20  # Too few of a size to speak of their recall.


def write_report(findings: dict[str, Any], folder: Path) -> Path:
    figures = draw_figures(findings)
    templates = Environment(
        loader=PackageLoader("mmdpd.workflows.analysis", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    templates.filters.update(base64=lambda data: b64encode(data).decode(), weakest=_weakest)
    page = templates.get_template("report.html.jinja").render(**findings, figures=figures)
    files = {
        PAGE: page.encode(errors="backslashreplace"),  # File names need not be valid Unicode.
        JSON: json.dumps(_without_pictures(findings), indent=1).encode(),
        **{f"{name}.png": png for name, png in figures.items()},
    }
    for name in FILES:
        if name in files:
            with replacing(folder / name) as scratch:
                scratch.write_bytes(files[name])
        else:  # An earlier report's figure would pass for this one's.
            (folder / name).unlink(missing_ok=True)
    return folder / PAGE


def _weakest(recall_by_size: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The size at which most heads are missed."""
    common = [size for size in recall_by_size if size["heads"] >= _FEW_HEADS]
    return max(common, key=lambda size: size["heads"] * (100 - size["recall"]), default=None)


def _without_pictures(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_pictures(v) for key, v in value.items() if not isinstance(v, bytes)}
    return list(map(_without_pictures, value)) if isinstance(value, list) else value
