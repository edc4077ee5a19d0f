"""A labelled folder's figures and problems: those that loading meets, and those in the pixels."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.errors import InputError
from mmdpd.formats.files import natural_order
from mmdpd.formats.images import read_image
from mmdpd.formats.labels.folder import LabelledImage, image_problem, survey_folder
from mmdpd.formats.text import Problem

_SPLIT = re.compile(r"(?<![a-z])(train|val|test)(?:ing|id|idation)?(?![a-z])")


@dataclass(frozen=True)
class Report:
    images: int
    heads: int
    empty_images: int
    formats: list[str]
    ranges: dict[str, dict[str, float]]  # each quantity's min, median and max
    problems: list[Problem]


def check_folder(root: Path, pictures: Path | None = None, **label_options: Any) -> Report:
    """Load a folder as training would, decode every image, and draw each into `pictures`."""
    folder = root / (label_options.get("images") or "")
    if pictures and pictures.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"{pictures}: pictures there would count as images. Draw outside {folder}."
        )
    survey = survey_folder(root, **label_options)
    labelled = {image.path: image for image in survey.labelled}
    problems = list(survey.problems)
    unreadable = {problem.file for problem in problems if problem.kind == "bad-image"}
    copies = defaultdict(list)
    for path in (path for path in survey.paths if path not in unreadable):
        try:
            pixels = read_image(path)
        except InputError as error:
            problems.append(image_problem(path, error))
            continue
        copies[pixels.shape, hashlib.sha256(pixels.tobytes()).digest()].append(path)
        if pictures and path in labelled:
            name = str(path.relative_to(folder)).removesuffix(".jpg")
            _draw(labelled[path], pixels, pictures / f"{name}.jpg")
    for paths in copies.values():
        problems += _report_copies(paths)
    problems.sort(key=lambda p: (p.severity, natural_order(p.file), p.line or 0))
    counts = [len(image.heads) for image in survey.labelled]
    ranges = _ranges(survey.labelled)
    return Report(len(survey.paths), sum(counts), counts.count(0), survey.formats, ranges, problems)


def _report_copies(paths: list[Path]) -> Iterator[Problem]:
    first, *others = paths
    for other in others:
        common = os.path.commonpath([first.absolute(), other.absolute()])
        splits = {_split(path.absolute().relative_to(common)) for path in (first, other)}
        if len(splits - {None}) == 2:
            message = f"the same image as {first}, in another split. Remove one of the two."
            yield Problem(other, None, message, "two-splits")
        else:
            yield Problem(other, None, f"the same image as {first}.", "same-image", "warning")


def _split(path: Path) -> str | None:
    match = _SPLIT.search(str(path.parent).casefold())
    return match[1] if match else None


def _ranges(images: Sequence[LabelledImage]) -> dict[str, dict[str, float]]:
    counts = np.array([len(image.heads) for image in images])
    sizes_wh = np.array([image.size_wh for image in images]).reshape(-1, 2)
    boxes = [image.heads.sizes for image in images if image.heads.sizes is not None]
    sides = np.concatenate([np.sqrt(wh.prod(1)) for wh in boxes] or [[]])
    quantities = {
        "heads_per_image": counts,
        "heads_per_megapixel": counts / sizes_wh.prod(1) * 1e6,
        "head_size_px": sides[~np.isnan(sides)],
        "image_width_px": sizes_wh[:, 0],
        "image_height_px": sizes_wh[:, 1],
    }
    return {name: _spread(values) for name, values in quantities.items() if len(values)}


def _spread(values: np.ndarray) -> dict[str, float]:
    low, median, high = np.quantile(values, [0, 0.5, 1]).astype(float).round(1).tolist()
    return {"min": low, "median": median, "max": high}


def _draw(image: LabelledImage, pixels: np.ndarray, path: Path) -> None:
    # Imported here, since OpenCV and SciPy take longer to load than a small folder to check.
    from mmdpd.datasets.masks import draw_mask
    from mmdpd.visualization.pictures import draw_labels, save_picture

    save_picture(path, draw_labels(pixels, image.heads, draw_mask(image.heads, image.size_wh)))
