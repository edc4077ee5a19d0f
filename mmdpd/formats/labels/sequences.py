"""Which image is which frame, for labels that number a video's frames."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from mmdpd.formats.text import BadValue


class Numbering(NamedTuple):
    """The number that a format gives a video's first frame, and how many frames there are."""

    first: int | None = None
    length: int | None = None


def frame_number(name: str) -> int:
    return int(re.findall(r"\d+", name)[-1])


def number_images(
    images: Sequence[Path], frames: Collection[int], numbering: Numbering
) -> dict[int, Path]:
    """A video's images, given in natural order, by the numbers that its labels use.

    Programs that cut a video into images count from 0 or from 1, whatever the labels do.
    """
    first = 0 if 0 in frames else numbering.first
    numbered = _by_own_number(images)
    if first is None:
        return numbered
    lowest = min(numbered, default=0)
    has_gaps = bool(numbered) and max(numbered) - lowest >= len(numbered)
    in_order = list(numbered.values()) or images
    needed = max(frames) - first + 1
    if not has_gaps and needed <= len(in_order) == (numbering.length or needed):
        return dict(enumerate(in_order, first))
    if first == 0 and lowest == 1:
        raise BadValue(
            f"its frames count from 0, but the images start at {numbered[1].name}, which may be "
            "frame 0 or frame 1. Give an image for every frame, or number the images from 0."
        )
    shift = first if lowest == 0 else 0
    return {number + shift: image for number, image in numbered.items()}


def _by_own_number(images: Sequence[Path]) -> dict[int, Path]:
    """By the one number in which most of the names differ; nothing if they differ in more."""
    alike = defaultdict(list)
    for image in images:
        alike[re.sub(r"\d+", "0", image.stem)].append(image)
    series = max(alike.values(), key=len)
    if 2 * len(series) <= len(images):
        return {}
    columns = list(
        zip(*(map(int, re.findall(r"\d+", image.stem)) for image in series), strict=True)
    )
    varying = [numbers for numbers in columns if len(set(numbers)) > 1] or columns[-1:]
    if len(varying) != 1:
        return {}
    numbered: dict[int, Path] = {}
    for number, image in zip(varying[0], series, strict=True):
        if numbered.setdefault(number, image) != image:
            raise BadValue(
                f"frame {number} fits both {numbered[number]} and {image}. Name this video's "
                "images with --images, and this file with --labels."
            )
    return numbered
