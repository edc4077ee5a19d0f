"""NWPU-Crowd JSON: a file an image, with a point for every head and, optionally, a box too."""

from mmdpd.formats.labels.annotation import Annotation, Frame, Shape
from mmdpd.formats.labels.source import Source


def recognise(source: Source) -> bool:
    return source.has_keys("points")


def read(source: Source) -> list[Annotation]:
    points, boxes = source.json["points"], source.json.get("boxes")
    annotation = Annotation(source.path, frame=Frame.STORED)
    if boxes and points and len(boxes) != len(points):
        message = f"{len(points)} points but {len(boxes)} boxes: the boxes are left out."
        source.problems.append(annotation.problem("boxes", message, "warning"))
        boxes = None
    for index in range(len(points or boxes or [])):
        with source.entry(name=f"head {index + 1}"):
            box = Shape.from_corners(*boxes[index]) if boxes else Shape(0, 0)
            centre = Shape.point(*points[index]) if points else box
            annotation.add(Shape(centre.x, centre.y, box.width, box.height))
    return [annotation]
