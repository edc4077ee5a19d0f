"""Giving each image its one annotation, and saying what is left over on either side."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.labels.layout import ImageIndex, Match
from mmdpd.formats.labels.readers import LabelFile, read_file
from mmdpd.formats.labels.sequences import frame_number, number_images
from mmdpd.formats.labels.unlabelled import settle_unlabelled
from mmdpd.formats.text import BadValue, FileError, Problem

_Claim = tuple[tuple[int, ...], Annotation]


class Pairing:
    def __init__(self, images: Sequence[Path], format: str | None) -> None:
        self.formats: set[str] = set()
        self.is_partial = False  # Whether the files may describe the images' namesakes too.
        self._images, self._format = images, format
        self._index = ImageIndex(images)
        self._claims: defaultdict[Path, list[_Claim]] = defaultdict(list)
        self._orphans: list[Annotation] = []
        self._failures: list[Problem] = []
        self._problems: list[Problem] = []
        self._folder_settings: dict[Path, Any] = {}

    def __bool__(self) -> bool:
        """Whether any image has found labels."""
        return bool(self._claims)

    def add(self, path: Path) -> None:
        """Read a file that may hold labels."""
        try:
            file = read_file(path, self._format, self._folder_settings)
            matches = self._match(file)
        except FileError as error:
            self._failures.append(error.problem)
            return
        for annotation, match in matches:
            if len(match.images) > 1:
                first, second, *_ = match.images
                message = f"fits both {first} and {second}. Name the image's folder and suffix too."
                self._problems.append(annotation.problem("ambiguous", message))
            if match.images:
                self._claims[match.images[0]].append((match.fit, annotation))
            elif annotation.image or (annotation.classes and not file.problems):
                self._orphans.append(annotation)
        if any(match.images for _, match in matches):
            self._problems += file.problems
            self.formats.update(filter(None, [file.format]))
        else:
            errors = [problem for problem in file.problems if problem.severity == "error"]
            self._failures += errors[:1]

    def finish(self, unlabelled: str | None) -> tuple[dict[Path, Annotation], list[Problem]]:
        """The annotation of each image that is to be used, and the problems met."""
        paired = {image: self._choose(image) for image in self._images if image in self._claims}
        bare = {image for image in self._images if image not in paired}
        problems, others = list(self._problems), []
        for failure in self._failures:
            if images := bare.intersection(self._index.named_like(failure.file).images):
                bare -= images  # Their own files account for them.
                problems.append(failure)
            else:
                others.append(failure)
        # What is left over may be what the bare images lack, under a misspelt name or in disorder.
        is_needed = bool(bare) and (unlabelled != "skip" or not self)
        problems += self._report_failures(others, is_needed, not self and unlabelled is None)
        problems += self._report_orphans(is_needed)
        in_order = [image for image in self._images if image in bare]
        paired, unsettled = settle_unlabelled(paired, in_order, unlabelled)
        return paired, problems + unsettled

    def _match(self, file: LabelFile) -> list[tuple[Annotation, Match]]:
        if file.numbering is None or not file.annotations:
            alone = len(file.annotations) == 1
            matches = ((a, self._index.described_by(a, alone)) for a in file.annotations)
            return [(annotation, match) for annotation, match in matches if match is not None]
        nearest = self._index.nearest_to(file.path)
        numbers = [frame_number(str(annotation.image)) for annotation in file.annotations]
        try:
            images = number_images(nearest.images, numbers, file.numbering)
        except BadValue as error:
            raise FileError(file.path, None, str(error), "numbering") from error
        matches_by_number = [
            (annotation, Match([images[number]] if number in images else [], nearest.fit))
            for annotation, number in zip(file.annotations, numbers, strict=True)
        ]
        # People label a whole video and keep some of its frames, and a number isn't misspelt.
        return [pair for pair in matches_by_number if pair[1].images] or matches_by_number

    def _choose(self, image: Path) -> Annotation:
        (best, chosen), *others = sorted(self._claims[image], key=lambda c: c[0], reverse=True)
        for fit, other in others:
            if fit < best and self.is_partial:
                message = f"passed over for {image}, whose labels in {chosen.file} lie nearer."
                self._problems.append(other.problem("passed-over", message, "warning"))
            elif other.file == chosen.file:
                message = f"labels {image} twice. Keep one of the two entries."
                self._problems.append(other.problem("labelled-twice", message))
            else:
                message = (
                    f"labels {image}, as {chosen.file} does. Keep one of the two, or choose with "
                    "--labels or --format."
                )
                self._problems.append(other.problem("labelled-twice", message))
        return chosen

    def _report_failures(
        self, failures: list[Problem], is_needed: bool, with_notes: bool
    ) -> Iterator[Problem]:
        for failure in failures:
            # Most datasets come with notes and lists in .txt files.
            is_text = failure.file.suffix.lower() == ".txt"
            if is_needed and (with_notes or not is_text or failure.kind != "no-table"):
                yield failure
            elif not is_text:
                message = f"passed over: {failure.message}"
                yield replace(failure, message=message, kind="passed-over", severity="warning")

    def _report_orphans(self, is_needed: bool) -> Iterator[Problem]:
        by_file = defaultdict(list)
        for orphan in self._orphans:
            by_file[orphan.file].append(orphan)
        for first, *rest in by_file.values():
            subject = repr(first.image) if first.image else "this file's name"
            others = f", nor {len(rest):,} more that the file names" if rest else ""
            remedy = "Add the image, correct the name, or remove these labels."
            if first.image and os.path.isfile(first.file.parent / first.image):  # noqa: PTH113
                remedy = (
                    "That file lies outside the folder that is read. To use it, read its own "
                    "folder, and name these labels with --labels."
                )
            message = f"no image matches {subject}{others}. {remedy}"
            yield first.problem("no-image", message, "error" if is_needed else "warning")
