"""A folder of images and labels, as training, scoring and `mmdpd check` all load it."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmdpd.errors import InputError
from mmdpd.formats.files import find_files
from mmdpd.formats.images import find_images, read_header
from mmdpd.formats.labels.classes import choose_classes
from mmdpd.formats.labels.frames import to_upright
from mmdpd.formats.labels.layout import find_nearby
from mmdpd.formats.labels.pairing import Pairing
from mmdpd.formats.labels.readers import label_suffixes
from mmdpd.formats.labels.rules import apply_rules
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


def read_folder(
    root: Path,
    *,
    images: str | None = None,
    labels: str | None = None,
    format: str | None = None,
    classes: Sequence[str] | None = None,
) -> list[LabelledImage]:
    """Every image below a folder with its heads, in natural order. What is adjusted is logged.

    Args:
        root: The dataset's folder, or the folder of its images.
        images: The folder of images, from `root`, if not all of those in `root` are wanted.
        labels: The label file or folder, from `root`, if it isn't found or there are several.
        format: One of `FORMATS`, if the content doesn't tell.
        classes: The classes that are heads, if there are several; "*" stands for all.
    """
    survey = survey_folder(root, images=images, labels=labels, format=format, classes=classes)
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
) -> Survey:
    """As `read_folder`, but problems are listed and reading goes on."""
    root = Path(root)
    paths = _find_images(root / (images or ""))
    pairing = _read_labels(paths, root, labels, format)
    annotations, problems = pairing.finish()
    wanted = [classes] if isinstance(classes, str) else classes
    head_classes, class_problems = choose_classes(annotations.values(), wanted)
    problems += class_problems
    labelled = []
    for path in (path for path in paths if path in annotations):
        annotation = annotations[path]
        try:
            header = read_header(path)
        except InputError as error:
            problems.append(image_problem(path, error))
            continue
        shapes, frame_problems = to_upright(annotation, header)
        heads, rule_problems = apply_rules(annotation, shapes, header.upright_wh, head_classes)
        labelled.append(LabelledImage(path, heads, header.upright_wh))
        problems += frame_problems + rule_problems
    return Survey(paths, labelled, sorted(pairing.formats), problems)


def image_problem(path: Path, error: InputError) -> Problem:
    return Problem(path, None, str(error).removeprefix(f"{path}: "), "bad-image")


def _find_images(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder. Name the folder that holds the images.")
    if not (paths := find_images(folder)):
        raise InputError(f"{folder}: no images in it. Name the folder that holds the images.")
    return paths


def _read_labels(images: list[Path], root: Path, labels: str | None, format: str | None) -> Pairing:
    place, suffixes = root / (labels or ""), label_suffixes(format)
    if not place.exists():
        raise InputError(f"{place}: no such file or folder. Name the labels' file or folder.")
    pairing = Pairing(images, format)
    for path in find_files(place, suffixes) if place.is_dir() else [place]:
        pairing.add(path)
    if not pairing and labels is None:
        for path in find_nearby(root, suffixes):
            pairing.add(path)
    return pairing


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
