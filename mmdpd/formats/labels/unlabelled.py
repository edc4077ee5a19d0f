"""Images that may be empty scenes, or may never have been labelled. Only the user knows which."""

from collections.abc import Sequence
from pathlib import Path

from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.text import Problem

CHOICES = ("empty", "skip")
_SAY_WHICH = (
    "Add --unlabelled empty if nobody is in such images, or --unlabelled skip to leave them out "
    "(in a config: unlabelled=...)."
)


def settle_unlabelled(
    annotations: dict[Path, Annotation], bare: Sequence[Path], choice: str | None
) -> tuple[dict[Path, Annotation], list[Problem]]:
    """The images to use. `bare` are those that no label file speaks of."""
    listed = [image for image, annotation in annotations.items() if annotation.is_merely_listed]
    if choice == "empty":
        return annotations | {image: Annotation(image) for image in bare}, []
    if choice == "skip":
        message = "has no labels: left out."
        problems = [
            Problem(image, None, message, "skipped", "warning") for image in (*bare, *listed)
        ]
        return {image: a for image, a in annotations.items() if not a.is_merely_listed}, problems
    remedy = _SAY_WHICH
    if not annotations:
        remedy = (
            "Name the labels with --labels or, if nobody is in any image, add --unlabelled empty."
        )
    problems = [Problem(image, None, f"has no labels. {remedy}", "no-labels") for image in bare]
    if len(listed) < len(annotations):  # Or else there is no head at all, which says more.
        for image in listed:  # Tools list every image of a task, finished or not.
            found = f"is listed in {annotations[image].file.name} with no shape"
            message = f"{found}, so it may not be labelled yet. {_SAY_WHICH}"
            problems.append(Problem(image, None, message, "no-shapes"))
    return annotations, problems


def report_no_heads(file: Path, formats: Sequence[str]) -> Problem:
    cause = (
        "CVAT drops points from its COCO, YOLO and Pascal VOC exports: export as CVAT for images."
    )
    if set(formats) - {"coco", "yolo", "voc"}:
        cause = "Check that they were saved before they were exported."
    message = (
        f"the labels hold no head at all. {cause} If nobody is in any image, add "
        "--unlabelled empty (in a config: unlabelled=...)."
    )
    return Problem(file, None, message, "no-heads")
