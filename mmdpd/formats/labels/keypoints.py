"""Where the head is in a pose."""

import re
from collections.abc import Sequence
from statistics import fmean

from mmdpd.formats.labels.annotation import Shape
from mmdpd.formats.text import BadValue

_FACE_PARTS = {"head", "nose", "eye", "ear"}
# The 17 keypoints of COCO's people, which most files with that many have, start with these.
_COCO_NAMES = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")


def head_of_pose(
    points: Sequence[Shape | None],
    names: Sequence[str],
    class_name: object = None,
    box: Shape | None = None,
) -> Shape | None:
    """The head, or None if it isn't marked. A keypoint that isn't marked is None too.

    The box is a body's or a stand-in, unless the class says that it is a head's or a face's.
    """
    head_box = box if names_a_head(class_name) and box and box.width and box.height else None
    if len(points) == 1:
        return points[0] or head_box
    names = names or (_COCO_NAMES if len(points) == 17 else [])
    named = [(_words(name), point) for name, point in zip(names, points, strict=False)]
    chosen = [point for words, point in named if words == {"head"}]
    chosen = chosen or [point for words, point in named if words & _FACE_PARTS]
    if not chosen and not head_box:
        raise BadValue(
            "none of its keypoints is named as a head's. Name that one `head` (for YOLO, under "
            "`kpt_names` in data.yaml) or, if the box is the head's, name the class `head`."
        )
    if marked := [point for point in chosen if point]:
        return Shape(fmean(point.x for point in marked), fmean(point.y for point in marked))
    return head_box


def names_a_head(class_name: object) -> bool:
    return bool(_words(class_name) & {"head", "heads", "face", "faces"})


def _words(name: object) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))
