"""Camera files: our own YAML, or shapes drawn in LabelMe."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from mmdpd.errors import InputError
from mmdpd.formats.camera import Camera, Zone
from mmdpd.formats.text import finite, fold
from mmdpd.pipeline.region import as_polygon

# The columns of counts.csv that are no zones.
COUNT_COLUMNS = ("frame", "time", "clock", "count", "last_id")
_MAX_BYTES = {"YAML": 200_000, "JSON": 100_000_000}  # LabelMe's files may hold their picture.
_MAX_SHAPES, _MAX_CORNERS = 200, 2000


class _TextLoader(yaml.BaseLoader):
    """Keeps values as text, as a zone may be called `no` or `01`, and refuses a repeated key."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            names = [key.value for key, _ in node.value]
            raise ValueError(f"{max(names, key=names.count)!r} is there twice. Rename one.")
        return mapping


def read_camera(path: Path) -> Camera:
    kind = "JSON" if path.suffix.lower() == ".json" else "YAML"
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    if path.stat().st_size > _MAX_BYTES[kind]:
        raise InputError(f"{path}: too large for a camera file. Name a YAML or LabelMe file.")
    with _within(str(path)):
        try:
            data = path.read_bytes()
            document = json.loads(data) if kind == "JSON" else yaml.load(data, _TextLoader)
        except (yaml.YAMLError, json.JSONDecodeError, UnicodeError, RecursionError) as error:
            raise ValueError(f"not valid {kind}: {' '.join(str(error).split())}") from error
        if isinstance(document, dict) and "shapes" in document:
            document = _from_labelme(document)
        return parse_camera(document, str(path))


def parse_camera(document: Any, name: str) -> Camera:
    """The Camera of a parsed camera file."""
    document = _settings(document, "size", "zones", "lines", "ignore")
    size = document.get("size")
    with _within("size"):
        if not isinstance(size, list) or len(size) != 2 or 0 in map(_whole, size):
            raise ValueError("give the frame's width and height, as in [1920, 1080].")
    camera = Camera((_whole(size[0]), _whole(size[1])), name=name)
    for label, zone in _section(document, "zones", dict).items():
        with _within(f"zone {label!r}"):
            _check_name(label, [*COUNT_COLUMNS, *camera.zones])
            camera.zones[label] = _zone(zone, camera.size_wh)
    for label, points in _section(document, "lines", dict).items():
        with _within(f"line {label!r}"):
            _check_name(label, list(camera.lines))
            camera.lines[label] = ends = _points(points, camera.size_wh)
            if len(ends) != 2 or np.hypot(*(ends[1] - ends[0])) < 2:
                raise ValueError("a line is two different points, in pixels.")
    for number, points in enumerate(_section(document, "ignore", list), 1):
        with _within(f"area {number} to ignore"):
            camera.ignore.append(_polygon(points, camera.size_wh))
    return camera


def _zone(zone: Any, size_wh: tuple[int, int]) -> Zone:
    zone = _settings(zone, "polygon", "capacity", "alert_after")
    capacity = None if zone.get("capacity") in (None, "", "null") else _whole(zone["capacity"])
    alert_after = _number(zone.get("alert_after", Zone.alert_after))
    if alert_after < 0:
        raise ValueError("alert_after is a number of seconds, from 0.")
    return Zone(_polygon(zone.get("polygon"), size_wh), capacity, alert_after)


def _from_labelme(document: dict[str, Any]) -> dict[str, Any]:
    """Lines are lines, areas labelled "ignore" are ignored, and other areas are zones."""
    camera: dict[str, Any] = {"zones": {}, "lines": {}, "ignore": []}
    camera["size"] = [document.get("imageWidth"), document.get("imageHeight")]
    for number, shape in enumerate(_section(document, "shapes", list), 1):
        with _within(f"shape {number}"):
            if not isinstance(shape, dict):
                raise ValueError("not a shape. Save the file again from LabelMe.")
            label, kind = str(shape.get("label", "")), shape.get("shape_type") or "polygon"
            section = camera["lines" if kind in ("line", "linestrip") else "zones"]
            if label in section:
                raise ValueError(f"{label!r} is there twice. Rename one.")
            if section is camera["lines"]:
                section[label] = shape.get("points")
            elif fold(label) == "ignore":
                camera["ignore"].append(_outline(kind, shape.get("points")))
            else:
                notes = str(shape.get("description")).lower()
                stated = re.findall(r"(capacity|alert_after)[\s:=]*([^\s;]*[^\s;,.])", notes)
                section[label] = {"polygon": _outline(kind, shape.get("points")), **dict(stated)}
    return camera


def _outline(kind: str, drawn: Any) -> list[list[float]]:
    points = _points(drawn)
    if kind == "rectangle":
        (left, top), (right, bottom) = points.min(0), points.max(0)
        return [[left, top], [right, top], [right, bottom], [left, bottom]]
    if kind == "circle":
        angles, radius = np.radians(range(0, 360, 10)), np.hypot(*(points[-1] - points[0]))
        return (points[0] + radius * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()
    if kind not in ("polygon", "oriented_rectangle"):
        raise ValueError(f"a {kind} is no zone or line. Draw a polygon, rectangle, circle or line.")
    return points.tolist()


def _settings(value: Any, *known: str) -> dict[str, Any]:
    choices = ", ".join(f"`{key}:`" for key in known)
    if not isinstance(value, dict):
        raise ValueError(f"expected the settings {choices}.")
    for key in value:
        if key not in known:
            raise ValueError(f"{key!r:.40} is no setting. Choose from {choices}.")
    return value


def _section(document: dict[str, Any], key: str, kind: type[dict] | type[list]) -> Any:
    section = document.get(key) or kind()
    if not isinstance(section, kind):
        form = "`NAME: ...` on a line each" if kind is dict else "a list"
        raise ValueError(f"{key}: write these as {form}.")
    if len(section) > _MAX_SHAPES:
        raise ValueError(f"{key}: over the limit of {_MAX_SHAPES}. Remove some.")
    return section


def _check_name(name: str, taken: list[str]) -> None:
    if not name.strip() or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise ValueError("a name is one line of text. Rename it.")
    if fold(name) in map(fold, taken):
        raise ValueError(f"that name is in use ({', '.join(taken)}). Rename it.")


def _polygon(value: Any, size_wh: tuple[int, int]) -> np.ndarray:
    corners = _points(value, size_wh)
    as_polygon(corners)
    return corners


def _points(value: Any, size_wh: tuple[int, int] | None = None) -> np.ndarray:
    pairs = value if isinstance(value, list) else []
    if not pairs or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise ValueError("give its points in pixels, as in [[0, 0], [640, 0], ...].")
    if len(pairs) > _MAX_CORNERS:
        raise ValueError(f"over the limit of {_MAX_CORNERS} points. Simplify it.")
    points = np.array([[_number(x), _number(y)] for x, y in pairs])
    if size_wh and ((points.min(0) >= size_wh).any() or (points.max(0) <= 0).any()):
        raise ValueError("outside the frame of {}×{}. Correct it, or the size.".format(*size_wh))
    if np.abs(points).max() > 1e6:
        raise ValueError("a point is far outside the frame. Correct it.")
    return points


def _number(value: Any) -> float:
    return finite(None if isinstance(value, list | dict) else value)


def _whole(value: Any) -> int:
    if (number := _number(value)) < 0 or number % 1:
        raise ValueError(f"{value} is not a whole number from 0. Correct it.")
    return int(number)


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, InputError) as error:
        raise InputError(f"{place}: {error}") from error
