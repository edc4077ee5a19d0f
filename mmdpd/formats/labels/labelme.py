"""LabelMe JSON: a file an image."""

import math
from typing import Any

from mmdpd.formats.labels.annotation import NO_HEAD, Annotation, Frame, Shape
from mmdpd.formats.labels.source import Source
from mmdpd.heads import Heads


def recognise(source: Source) -> bool:
    return source.has_keys("shapes")


def read(source: Source) -> list[Annotation]:
    document = source.json
    annotation = Annotation(source.path, document.get("imagePath"), frame=Frame.UPRIGHT)
    annotation.state_size(document.get("imageWidth"), document.get("imageHeight"))
    for number, item in enumerate(document["shapes"], 1):
        with source.entry(name=f"shape {number}"):
            for shape in _shapes(item.get("shape_type") or "polygon", item["points"]):
                annotation.add(shape, item.get("label"))
    return [annotation]


def _shapes(kind: str, points: list[Any]) -> list[Shape]:
    match kind:
        case "point" | "points":
            return [Shape.point(*point) for point in points]
        case "rectangle" | "polygon" | "mask":
            return [Shape.around(points)]
        case "oriented_rectangle" | "rotation" | "quadrilateral":  # The last two: X-AnyLabeling.
            return [Shape.around(points)]
        case "circle":
            centre, rim = (Shape.point(*point) for point in points)
            diameter = 2 * math.dist(centre, rim)
            return [Shape(centre.x, centre.y, diameter, diameter)]
    return [NO_HEAD]


def labelme_document(image_path: str, size_wh: tuple[int, int], heads: Heads) -> dict[str, Any]:
    """Predictions as boxes, or else points. `image_path` leads from the JSON to the image."""
    kind, outlines = "point", heads.points[:, None]
    if heads.sizes is not None:
        kind, outlines = "rectangle", outlines + heads.sizes[:, None] * [[-0.5], [0.5]]
    shapes: list[dict[str, Any]] = [
        {"label": "head", "points": points, "group_id": None, "shape_type": kind, "flags": {}}
        for points in outlines.round(3).tolist()
    ]
    return {
        "version": "5.0.0",
        "flags": {"model-labelled": True},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": size_wh[1],
        "imageWidth": size_wh[0],
    }
