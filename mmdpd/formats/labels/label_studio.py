"""Label Studio: its JSON, JSON-MIN, CSV and TSV exports, in percent of the image."""

import json
import math
from collections import defaultdict
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from mmdpd.formats.labels.annotation import NO_HEAD, Annotation, Frame, Shape
from mmdpd.formats.labels.layout import is_image_name
from mmdpd.formats.labels.source import Source
from mmdpd.formats.text import BadValue, finite

_TASK_KEYS = {"annotations", "completions"}
_SIZE = ("original_width", "original_height")


def recognise_json(source: Source) -> bool:
    first = next(iter(_entries(source)), None)
    if not isinstance(first, dict):
        return False
    is_task = "data" in first and bool(first.keys() & _TASK_KEYS)
    is_flat = "annotation_id" in first or bool(_flat_regions(first))
    return is_task or is_flat or first.keys() >= {"task", "result"}


def read_json(source: Source) -> list[Annotation]:
    annotations = []
    for number, entry in enumerate(_entries(source), 1):
        with source.entry(name=f"task {number}"):
            if entry.keys() >= {"task", "result"}:  # As a target storage keeps it.
                entry = {"data": entry["task"]["data"], "annotations": [entry]}
            annotations += _task(source, entry) if "data" in entry else _flat(source, entry)
    return annotations


def recognise_csv(source: Source) -> bool:
    return source.has_column("annotation_id") and source.has_column("annotator")


def read_csv(source: Source) -> list[Annotation]:
    annotations = []
    for line, row in source.records("annotation_id"):
        with source.entry(line):
            entry = {k: json.loads(cell) if _SIZE[0] in cell else cell for k, cell in row.items()}
            annotations += _flat(source, entry)
    return annotations


def _entries(source: Source) -> list[Any]:
    return source.json if isinstance(source.json, list) else [source.json]


def _task(source: Source, task: dict[str, Any]) -> list[Annotation]:
    """Nothing for a task that was skipped or never submitted. Its predictions are no labels."""
    image = _image(task["data"])
    done = task.get("annotations") or task.get("completions") or []
    done = [item for item in done if not item.get("was_cancelled")]
    done = [item for item in done if item.get("ground_truth")] or done
    if len(done) > 1:
        raise BadValue(
            f"{image} has {len(done)} annotations. Delete all but one, and export again."
        )
    # A region is in several results if its label, or a choice about it, is a tag of its own.
    regions: defaultdict[object, dict[str, Any]] = defaultdict(dict)
    for number, result in enumerate(done[0]["result"] if done else []):
        size = {key: result[key] for key in _SIZE if key in result}
        regions[result.get("id", number)].update(result.get("value", {}), **size)
    return [_annotation(source, image, list(regions.values()))] if done else []


def _flat(source: Source, entry: dict[str, Any]) -> list[Annotation]:
    """JSON-MIN and the tables keep a task's data and its regions side by side."""
    regions = _flat_regions(entry)
    if not regions and not entry.get("annotation_id"):
        return []
    # A region whose label is a tag of its own is listed twice, once without the label.
    labelled = {str(_shape(region)) for region in regions if _class_name(region)}
    regions = [r for r in regions if _class_name(r) or str(_shape(r)) not in labelled]
    return [_annotation(source, _image(entry), regions)]


def _flat_regions(entry: dict[str, Any]) -> list[dict[str, Any]]:
    items = (item for v in entry.values() for item in (v if isinstance(v, list) else [v]))
    return [item for item in items if isinstance(item, dict) and _SIZE[0] in item]


def _image(data: dict[str, Any]) -> str:
    """The path in the address that the image was served from."""
    for address in (data.get("image"), *data.values()):
        if isinstance(address, str):
            parts = urlsplit(address)
            path = parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
            if address is data.get("image") or is_image_name(path):
                return path
    raise BadValue("it names no image. Export a project whose tasks are images.")


def _annotation(source: Source, image: str, regions: list[dict[str, Any]]) -> Annotation:
    annotation = Annotation(source.path, image, frame=Frame.FRACTIONS)
    for region in regions:
        if shape := _shape(region):
            annotation.add(Shape(*(percent / 100 for percent in shape)), _class_name(region))
    return annotation


def _class_name(region: dict[str, Any]) -> str:
    return "+".join(name for key in region if key.endswith("labels") for name in region[key])


def _shape(region: dict[str, Any]) -> Shape | None:
    """None for a result about the whole image, such as a choice."""
    if "points" in region:
        return Shape.around(region["points"])
    if "radiusX" in region:
        size = (2 * finite(region[key]) for key in ("radiusX", "radiusY"))
        return Shape.centred(region["x"], region["y"], *size)
    if "height" in region:
        return _rectangle(region)
    if "x" in region:  # A keypoint's `width` is that of its dot.
        return Shape.point(region["x"], region["y"])
    return NO_HEAD if region.keys() & {"rle", "sequence", "vertices", "imageDataURL"} else None


def _rectangle(region: dict[str, Any]) -> Shape:
    left, top, width, height = Shape.centred(*(region[k] for k in ("x", "y", "width", "height")))
    if not (angle := math.radians(finite(region.get("rotation") or 0))):
        return Shape.from_corner(left, top, width, height)
    # It turns clockwise about its top left corner, in pixels.
    aspect = finite(region[_SIZE[0]]) / finite(region[_SIZE[1]])
    x = left + (width * math.cos(angle) - height / aspect * math.sin(angle)) / 2
    y = top + (width * aspect * math.sin(angle) + height * math.cos(angle)) / 2
    return Shape(x, y, width, height)
