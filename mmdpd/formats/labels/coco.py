"""COCO JSON, with boxes or keypoints: one file for many images."""

from collections.abc import Iterable
from typing import Any

from mmdpd.formats.labels.annotation import Annotation, Shape
from mmdpd.formats.labels.keypoints import head_of_pose
from mmdpd.formats.labels.source import Source
from mmdpd.formats.text import BadValue, finite
from mmdpd.heads import Heads

_DRAFT = {"description": "Heads model-labelled by mmdpd"}
_YES = (1, "1", "true")


def recognise(source: Source) -> bool:
    return source.has_keys("images", "annotations")


def read(source: Source) -> list[Annotation]:
    categories = {str(item["id"]): item for item in source.json.get("categories", [])}
    is_draft = source.json.get("info") == _DRAFT  # The model looked at every image.
    images: dict[str, Annotation] = {}
    for image in source.json["images"]:
        if (image_id := str(image["id"])) in images:
            raise BadValue(f"two images have the id {image_id}. Give each its own.")
        images[image_id] = Annotation(
            source.path, str(image["file_name"]), is_always_listed=not is_draft
        )
        images[image_id].state_size(image.get("width"), image.get("height"))
    for number, item in enumerate(source.json["annotations"], 1):
        annotation = None
        with source.entry(name=f"annotation {number}"):
            if (annotation := images.get(str(item["image_id"]))) is None:
                raise BadValue(f"no image has the id {item['image_id']}. Add it to `images`.")
        if annotation is not None:
            own_id = f"id {item['id']}, " if "id" in item else ""
            entry = f"annotation {number} ({own_id}of {annotation.image})"
            with source.entry(name=entry):
                category = categories.get(str(item.get("category_id")), {})
                if _is_crowd(item):
                    source.leave_out(f"{entry} is a crowd region")
                elif (shape := _shape(item, category)) and any(shape):
                    annotation.add(shape, category.get("name", item.get("category_id")))
                else:
                    source.leave_out(f"{entry} has no head point")
                    annotation.is_always_listed = False  # The labeller has been there.
    return list(images.values())


def _is_crowd(item: dict[str, Any]) -> bool:
    """CVAT, which adds `attributes`, sets `iscrowd` on every ellipse and mask."""
    if "attributes" in item and isinstance(item.get("segmentation"), dict):
        return any(item["attributes"].get(key) in _YES for key in ("iscrowd", "is_crowd"))
    return item.get("iscrowd") in _YES


def _shape(item: dict[str, Any], category: dict[str, Any]) -> Shape | None:
    box = _box(item)
    if values := item.get("keypoints"):
        keypoints = [values[start : start + 3] for start in range(0, len(values), 3)]
        points = [Shape.point(x, y) if finite(seen) else None for x, y, seen in keypoints]
        return head_of_pose(points, category.get("keypoints", []), category.get("name"), box)
    if category.get("keypoints") and "keypoints" in item:  # A pose without its points.
        return head_of_pose([None], [], category.get("name"), box)
    if box is None and item.get("num_keypoints") != 0:
        stated = f"`bbox` has {len(item['bbox'])} numbers, not 4" if item.get("bbox") else ""
        raise BadValue(
            f"its {stated or 'box is empty (`bbox`)'}, and it has no keypoint or outline. Draw it "
            "again, or remove it."
        )
    return box


def _box(item: dict[str, Any]) -> Shape | None:
    """Tools don't agree on a box of five numbers, so a rotated one goes by its outline."""
    values, outlines = item.get("bbox") or [], item.get("segmentation")
    box = Shape.from_corner(*values) if len(values) == 4 else None
    if (box is None or not any(box)) and isinstance(outlines, list) and any(outlines):
        return Shape.outlined(*(value for outline in outlines for value in outline))
    return box


def coco_document(images: Iterable[tuple[str, tuple[int, int], Heads]]) -> dict[str, Any]:
    """Predictions as boxes, or else keypoints, from each image's name, size and heads."""
    category: dict[str, Any] = {"id": 1, "name": "head"}
    entries: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (name, (width, height), heads) in enumerate(images, 1):
        entries.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for row, (x, y) in enumerate(heads.points.round(2).tolist()):
            w, h = (0, 0) if heads.sizes is None else heads.sizes[row].round(2).tolist()
            annotation = {
                "id": len(annotations) + 1,
                "image_id": image_id,
                "category_id": 1,
                "bbox": [round(x - w / 2, 3), round(y - h / 2, 3), w, h],  # Tools insist on one.
                "area": round(w * h, 2),
                "iscrowd": 0,
            }
            if heads.sizes is None:
                annotation.update(keypoints=[x, y, 2], num_keypoints=1)
                category.update(keypoints=["head"], skeleton=[])
            if heads.scores is not None:
                annotation["score"] = round(float(heads.scores[row]), 4)
            annotations.append(annotation)
    return {
        "info": _DRAFT,
        "licenses": [],
        "categories": [category],
        "images": entries,
        "annotations": annotations,
    }
