"""VGG Image Annotator 1 and 2: a project, a JSON export or a CSV export."""

import json
from typing import Any

from mmdpd.formats.labels.annotation import NO_HEAD, Annotation, Frame, Shape
from mmdpd.formats.labels.source import Source
from mmdpd.formats.text import finite

_SHAPE_COLUMN = "region_shape_attributes"
_CLASS_ATTRIBUTES = ("class", "label", "category", "type", "name")


def recognise_json(source: Source) -> bool:
    entries = _entries(source) if isinstance(source.json, dict | list) else []
    return any(isinstance(entry, dict) and "regions" in entry for entry in entries)


def read_json(source: Source) -> list[Annotation]:
    annotations = []
    for entry in _entries(source):
        annotations.append(annotation := _listed(source, str(entry["filename"])))
        for number, region in enumerate(_values(entry["regions"]), 1):
            with source.entry(name=f"{annotation.image}, region {number}"):
                class_name = _class_name(region.get("region_attributes", {}))
                annotation.add(_shape(region["shape_attributes"]), class_name)
    return annotations


def recognise_csv(source: Source) -> bool:
    return source.has_column(_SHAPE_COLUMN)


def read_csv(source: Source) -> list[Annotation]:
    annotations: dict[str, Annotation] = {}
    for line, row in source.records(_SHAPE_COLUMN):
        with source.entry(line):
            if (image := row["filename"]) not in annotations:
                annotations[image] = _listed(source, image, line)
            if shape := json.loads(row[_SHAPE_COLUMN]):
                class_name = _class_name(json.loads(row.get("region_attributes", "{}")))
                annotations[image].add(_shape(shape), class_name, line)
    return list(annotations.values())


def _listed(source: Source, image: str, line: int | None = None) -> Annotation:
    return Annotation(source.path, image, frame=Frame.UPRIGHT, line=line, is_always_listed=True)


def _entries(source: Source) -> list[Any]:
    is_project = source.has_keys("_via_img_metadata")
    return _values(source.json["_via_img_metadata"] if is_project else source.json)


def _values(items: Any) -> list[Any]:
    """VIA 1 keeps in a dict what VIA 2 keeps in a list."""
    return list(items.values() if isinstance(items, dict) else items)


def _shape(values: dict[str, Any]) -> Shape:
    match values.get("name", "rect"):
        case "point":
            return Shape.point(values["cx"], values["cy"])
        case "rect":
            return Shape.from_corner(values["x"], values["y"], values["width"], values["height"])
        case "circle" | "ellipse" as kind:
            radii = ("r", "r") if kind == "circle" else ("rx", "ry")
            return Shape.centred(
                values["cx"], values["cy"], *(2 * finite(values[r]) for r in radii)
            )
        case "polygon":
            return Shape.around(zip(values["all_points_x"], values["all_points_y"], strict=True))
    return NO_HEAD


def _class_name(attributes: dict[str, Any]) -> str:
    """VIA has no classes, only the user's attributes: the one named as a class, or all of them."""
    named = {key.casefold(): value for key, value in attributes.items()}
    values = [named[key] for key in _CLASS_ATTRIBUTES if key in named][:1] or named.values()
    # A checkbox's value is a dict of the options that are ticked.
    words = ("+".join(filter(v.get, v)) if isinstance(v, dict) else str(v).strip() for v in values)
    return "+".join(filter(None, words))
