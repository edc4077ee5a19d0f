"""COCO JSON, with boxes or keypoints: one file for many images."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from mmdpd.formats.labels.annotation import Annotation, Shape
from mmdpd.formats.labels.source import Source
from mmdpd.heads import Heads

_FACE_PARTS = ("head", "nose", "eye", "ear")


def recognise(source: Source) -> bool:
    return source.has_keys("images", "annotations")


def read(source: Source) -> list[Annotation]:
    categories = {str(item["id"]): item for item in source.json.get("categories", [])}
    images: dict[str, Annotation] = {}
    for image in source.json["images"]:
        if (image_id := str(image["id"])) in images:
            raise ValueError(f"two images have the id {image_id}. Give each its own.")
        images[image_id] = Annotation(source.path, str(image["file_name"]))
        images[image_id].state_size(image.get("width"), image.get("height"))
    for number, item in enumerate(source.json["annotations"], 1):
        with source.entry(name=f"annotation {number}"):
            if (annotation := images.get(str(item["image_id"]))) is None:
                raise ValueError(f"no image has the id {item['image_id']}. Add it to `images`.")
            category = categories.get(str(item.get("category_id")), {})
            if (shape := _shape(item, category)) is not None:
                annotation.add(shape, category.get("name", item.get("category_id")))
            else:
                message = f"annotation {number} is a crowd region or has no head point: left out."
                source.problems.append(annotation.problem("no-head", message, "warning"))
    return list(images.values())


def _shape(item: dict[str, Any], category: dict[str, Any]) -> Shape | None:
    if item.get("iscrowd") in (1, "1"):
        return None
    if not (values := item.get("keypoints")):
        return Shape.from_corner(*item["bbox"])
    # The box that goes with keypoints is a body's or a stand-in, and so no head's size.
    keypoints = [values[start : start + 3] for start in range(0, len(values), 3)]
    if len(keypoints) > 1:
        keypoints = _on_the_head(keypoints, category.get("keypoints", []))
    points = [Shape.point(x, y) for x, y, visibility in keypoints if float(visibility)]
    return Shape(fmean(p.x for p in points), fmean(p.y for p in points)) if points else None


def _on_the_head(keypoints: list[Any], names: list[str]) -> list[Any]:
    named = dict(zip(map(str.casefold, names), keypoints, strict=False))
    if "head" in named:
        return [named["head"]]
    face = [point for name, point in named.items() if set(name.split("_")) & set(_FACE_PARTS)]
    if not face:
        raise ValueError("none of its keypoints is named as a head's. Name that one `head`.")
    return face


def coco_document(images: Iterable[tuple[str, tuple[int, int], Heads]]) -> dict[str, Any]:
    """Predictions as COCO keypoints, from each image's file name, width and height, and heads."""
    entries: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (name, (width, height), heads) in enumerate(images, 1):
        entries.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for row, (x, y) in enumerate(heads.points.round(2).tolist()):
            annotation = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": 1,
                "keypoints": [x, y, 2],
                "num_keypoints": 1,
                "bbox": [x, y, 0, 0],  # Other tools insist on a box.
                "area": 0,
                "iscrowd": 0,
            }
            if heads.scores is not None:
                annotation["score"] = round(float(heads.scores[row]), 4)
            annotations.append(annotation)
    return {
        "info": {"description": "Heads model-labelled by mmdpd"},
        "licenses": [],
        "categories": [{"id": 1, "name": "head", "keypoints": ["head"], "skeleton": []}],
        "images": entries,
        "annotations": annotations,
    }
