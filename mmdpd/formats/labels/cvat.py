"""CVAT XML 1.1, for images and for video: one file for a whole task."""

from collections.abc import Iterator
from typing import Any

from mmdpd.formats.labels.annotation import NO_HEAD, Annotation, Shape
from mmdpd.formats.labels.keypoints import head_of_pose
from mmdpd.formats.labels.sequences import Numbering
from mmdpd.formats.labels.source import Source
from mmdpd.formats.text import BadValue, finite


def recognise(source: Source) -> bool:
    return source.xml.tag == "annotations"


def read(source: Source) -> list[Annotation]:
    return list(_images(source)) or _frames(source)


def _images(source: Source) -> Iterator[Annotation]:
    for image in source.xml.findall("image"):
        annotation = Annotation(
            source.path, image.attrib["name"], line=image.line, is_always_listed=True
        )
        annotation.state_size(image.get("width"), image.get("height"))
        for item in image:
            with source.entry(item.line):
                for shape in _shapes(item):
                    annotation.add(shape, item.get("label"), item.line)
        yield annotation


def _frames(source: Source) -> list[Annotation]:
    """The frames that tracks pass through. CVAT writes out those it interpolated too."""
    root = source.xml
    if len(root.findall("meta/project/tasks/task")) > 1:
        raise BadValue("holds the tracks of several videos. Export each task on its own.")
    size = [root.findtext(f"meta//original_size/{side}") for side in ("width", "height")]
    frames: dict[int, Annotation] = {}
    for track in root.findall("track"):
        for item in track:
            with source.entry(item.line):
                if (number := int(item.attrib["frame"])) not in frames:
                    frames[number] = Annotation(source.path, f"frame_{number:06}", line=item.line)
                    frames[number].state_size(*size)
                for shape in _shapes(item):
                    frames[number].add(shape, track.get("label"), item.line)
    if not int(root.findtext("meta/*/start_frame") or 0):
        source.numbering = Numbering(0, int(root.findtext("meta/*/size") or 0))
    else:
        source.numbering = Numbering()
    return list(frames.values())


def _shapes(item: Any) -> list[Shape]:
    values = item.attrib
    if item.tag in ("tag", "attribute") or values.get("outside") == "1":
        return []
    match item.tag:
        case "box":
            return [Shape.from_corners(*(values[key] for key in ("xtl", "ytl", "xbr", "ybr")))]
        case "ellipse":
            size = 2 * finite(values["rx"]), 2 * finite(values["ry"])
            return [Shape.centred(values["cx"], values["cy"], *size)]
        case "mask":
            return [Shape.from_corner(*(values[key] for key in ("left", "top", "width", "height")))]
        case "points":
            return [Shape.point(*pair.split(",")) for pair in values["points"].split(";")]
        case "polygon":
            return [Shape.around(pair.split(",") for pair in values["points"].split(";"))]
        case "skeleton":
            parts = item.findall("points")
            points = [next(iter(_shapes(part)), None) for part in parts]
            names = [part.get("label") for part in parts]
            head = head_of_pose(points, names)
            return [head] if head else []
    return [NO_HEAD]
