"""A folder of images and labels, as training, scoring and `mmdpd check` all load it."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmdpd.errors import InputError
from mmdpd.formats.files import find_files
from mmdpd.formats.images import find_images, read_header
from mmdpd.formats.labels.classes import EVERY_CLASS, choose_classes
from mmdpd.formats.labels.frames import (
    DRAWN_ON,
    depends_on_rotation,
    drawn_on_by_evidence,
    to_upright,
)
from mmdpd.formats.labels.keypoints import names_a_head
from mmdpd.formats.labels.layout import find_nearby
from mmdpd.formats.labels.pairing import Pairing
from mmdpd.formats.labels.readers import label_suffixes
from mmdpd.formats.labels.rules import apply_rules, report_bodies
from mmdpd.formats.labels.unlabelled import CHOICES, report_no_heads
from mmdpd.formats.text import Problem
from mmdpd.heads import Heads

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LabelledImage:
    """An image, with its heads and its size in the pixels of the EXIF-upright image."""

    path: Path
    heads: Heads
    size_wh: tuple[int, int]


@dataclass(frozen=True)
class Survey:
    """All that could be read of a folder, and all that is wrong with it."""

    paths: list[Path]
    labelled: list[LabelledImage]
    formats: list[str]
    problems: list[Problem]


def read_folder(root: Path, **options: Any) -> list[LabelledImage]:
    """Every image below a folder with its heads, in natural order. What is adjusted is logged.

    The options are those of `survey_folder`.
    """
    survey = survey_folder(root, **options)
    if errors := [problem for problem in survey.problems if problem.severity == "error"]:
        raise InputError(_summarise(errors, root))
    if survey.problems:
        logger.warning("%s", _summarise(survey.problems, root))
    return survey.labelled


def survey_folder(
    root: Path,
    *,
    images: str | None = None,
    labels: str | None = None,
    format: str | None = None,
    classes: Sequence[str] | None = None,
    unlabelled: str | None = None,
    drawn_on: str | None = None,
) -> Survey:
    """As `read_folder`, but problems are listed and reading goes on.

    Args:
        root: The dataset's folder, or the folder of its images.
        images: The folder of images, from `root`, if not all of those in `root` are wanted.
        labels: The label file or folder, from `root`, if it isn't found or there are several.
        format: One of `FORMATS`, if the content doesn't tell.
        classes: The classes that are heads, if there are several; "*" stands for all.
        unlabelled: What an image without labels is: "empty" for a scene with nobody in it, or
            "skip" for one to leave out. By default it is an error.
        drawn_on: How the labelling tool showed photos that have an EXIF rotation: "upright", or
            as "stored". It is needed if the labels don't tell.
    """
    if drawn_on not in (None, *DRAWN_ON):
        raise InputError(f"drawn_on is {drawn_on!r}. Make it 'upright' or 'stored'.")
    if unlabelled not in (None, *CHOICES):
        raise InputError(f"unlabelled is {unlabelled!r}. Make it 'empty' or 'skip'.")
    root = Path(root)
    paths = _find_images(root / (images or ""))
    pairing = _read_labels(paths, root, images, labels, format)
    annotations, problems = pairing.finish(unlabelled)
    if not pairing and (labels or format or unlabelled == "skip"):
        problems.insert(0, _report_none_found(root, labels, format))
    wanted = [classes] if isinstance(classes, str) else classes
    head_classes, class_problems = choose_classes(annotations.values(), wanted)
    problems += class_problems
    headers = {}
    for path in (path for path in paths if path in annotations):
        try:
            headers[path] = read_header(path)
        except InputError as error:
            problems.append(image_problem(path, error))
    pairs = {path: (annotations[path], header) for path, header in headers.items()}
    if drawn_on and not any(depends_on_rotation(*pair) for pair in pairs.values()):
        message = "--drawn-on can't take effect: no label depends on a rotation. Leave it out."
        problems.append(Problem(root, None, message, "unused-option"))
    labelled, usual = [], drawn_on_by_evidence(pairs.values())
    for path, (annotation, header) in pairs.items():
        shapes, frame_problems = to_upright(annotation, header, drawn_on, usual)
        heads, rule_problems = apply_rules(annotation, shapes, header.upright_wh, head_classes)
        labelled.append(LabelledImage(path, heads, header.upright_wh))
        problems += frame_problems + rule_problems
    formats = sorted(pairing.formats)
    if labelled and not any(problem.severity == "error" for problem in problems):
        file, heads_by_image = annotations[labelled[0].path].file, [i.heads for i in labelled]
        if unlabelled != "empty" and not any(map(len, heads_by_image)):
            problems.append(report_no_heads(file, formats))
        if EVERY_CLASS not in (wanted or []) and not any(map(names_a_head, head_classes)):
            problems += report_bodies(file, heads_by_image)
    return Survey(paths, labelled, formats, problems)


def image_problem(path: Path, error: InputError) -> Problem:
    return Problem(path, None, str(error).removeprefix(f"{path}: "), "bad-image")


def _find_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Name the folder that holds the images.")
    if not (paths := find_images(folder)):
        raise InputError(f"{folder}: no images in it. Name the folder that holds the images.")
    return paths


def _read_labels(
    paths: list[Path], root: Path, images: str | None, labels: str | None, format: str | None
) -> Pairing:
    """The labels in the first of the likely places that has any for these images."""
    pairing, read = Pairing(paths, format), set()
    for files, is_partial in _likely_files(root, images, labels, label_suffixes(format)):
        for path in files:
            if path.absolute() not in read:
                read.add(path.absolute())
                pairing.add(path)
        pairing.is_partial = is_partial
        if pairing:
            break
    return pairing


def _likely_files(
    root: Path, images: str | None, labels: str | None, suffixes: set[str]
) -> Iterator[tuple[list[Path], bool]]:
    """The files of each place in turn, and whether they may describe other images too."""
    if labels:
        if not (place := root / labels).exists():
            raise InputError(f"{place}: no such file or folder. Name the labels' file or folder.")
        yield find_files(place, suffixes) if place.is_dir() else [place], True
        return
    folder = root / (images or "")
    yield find_files(folder, suffixes), False
    yield find_nearby(folder, suffixes), True
    if images:
        yield find_files(root, suffixes), True


def _report_none_found(root: Path, labels: str | None, format: str | None) -> Problem:
    kind = f"{format} labels" if format else "labels"
    remedy = "Leave --format out, or name" if format else "Name"
    message = f"holds no {kind} for any of the images. {remedy} the labels with --labels."
    return Problem(root / (labels or ""), None, message, "none-found")


def _summarise(problems: list[Problem], root: Path) -> str:
    """The first problem of each kind, a line each."""
    by_kind = defaultdict(list)
    for problem in problems:
        by_kind[problem.kind].append(problem)
    lines = [
        f"{first} (And {len(rest):,} more like it.)" if rest else str(first)
        for first, *rest in by_kind.values()
    ]
    if len(lines) < len(problems):
        lines.append(f"`mmdpd check {root}` lists them all.")
    return "\n".join(lines)
