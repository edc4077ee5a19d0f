"""CCLabeler JSON: a file an image, with each head as either a box or a point."""

from mmdpd.formats.labels.annotation import Annotation, Frame, Shape
from mmdpd.formats.labels.source import Source


def recognise(source: Source) -> bool:
    if not source.has_keys("points"):
        return False
    # NWPU-Crowd has the same keys, with lists where these are dicts.
    return all(isinstance(item, dict) for item in _items(source))


def read(source: Source) -> list[Annotation]:
    annotation = Annotation(source.path, frame=Frame.STRETCHED)
    for number, item in enumerate(_items(source), 1):
        with source.entry(name=f"head {number}"):
            if "sx" in item:
                annotation.add(Shape.from_corners(item["sx"], item["sy"], item["ex"], item["ey"]))
            else:
                annotation.add(Shape.point(item["x"], item["y"]))
    return [annotation]


def _items(source: Source) -> list[dict[str, float]]:
    return [*(source.json.get("boxes") or []), *source.json["points"]]
