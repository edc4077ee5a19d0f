"""Giving each image its one annotation, and saying what is left over on either side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.labels.layout import ImageIndex
from mmdpd.formats.labels.readers import read_file
from mmdpd.formats.text import FileError, Problem


class Pairing:
    def __init__(self, images: Sequence[Path], format: str | None) -> None:
        self.formats: set[str] = set()
        self._images, self._format = images, format
        self._index = ImageIndex(images)
        self._claims: defaultdict[Path, list[tuple[tuple[int, ...], Annotation]]] = defaultdict(
            list
        )
        self._orphans: list[Annotation] = []
        self._failures: list[Problem] = []
        self._problems: list[Problem] = []
        self._folders_that_omit: set[Path] = set()
        self._folder_settings: dict[Path, Any] = {}

    def __bool__(self) -> bool:
        """Whether any image has found labels."""
        return bool(self._claims)

    def add(self, path: Path) -> None:
        """Read a file that may hold labels."""
        try:
            file = read_file(path, self._format, self._folder_settings)
        except FileError as error:
            self._failures.append(error.problem)
            return
        is_used = False
        for annotation in file.annotations:
            match = self._index.described_by(annotation, alone=len(file.annotations) == 1)
            if match is None:
                continue
            if len(match.images) > 1:
                first, second, *_ = match.images
                message = f"fits both {first} and {second}. Name the image's folder and suffix too."
                self._problems.append(annotation.problem("ambiguous", message))
            for image in match.images[:1]:
                is_used = True
                self._claims[image].append((match.fit, annotation))
                if file.omits_empty_images:
                    self._folders_that_omit.add(image.parent)
            if not match.images and (annotation.image or not file.problems):
                self._orphans.append(annotation)
        if is_used:
            self._problems += file.problems
            self.formats.update(filter(None, [file.format]))
        else:
            self._failures += [problem for problem in file.problems if problem.severity == "error"][
                :1
            ]

    def finish(self) -> tuple[dict[Path, Annotation], list[Problem]]:
        """The annotation of each image that has one, and the problems met."""
        paired = {image: self._choose(image) for image in self._images if image in self._claims}
        bare = {image for image in self._images if image not in paired}
        problems = [*self._problems, *self._report_failures(bare), *self._report_orphans(bare)]
        for image in (image for image in self._images if image in bare):
            if image.parent in self._folders_that_omit:
                paired[image] = Annotation(image)
                message = "has no labels, which in this format means an empty scene."
                problems.append(Problem(image, None, message, "taken-as-empty", "warning"))
            else:
                message = (
                    "has no labels. Label it, give it an empty label file if nobody is in it, or "
                    "say where the images and labels are with --images and --labels."
                )
                problems.append(Problem(image, None, message, "no-labels"))
        return paired, problems

    def _choose(self, image: Path) -> Annotation:
        (best, chosen), *others = sorted(self._claims[image], key=lambda c: c[0], reverse=True)
        for fit, other in others:
            if fit < best:
                message = f"passed over for {image}, whose labels in {chosen.file} lie nearer."
                self._problems.append(other.problem("passed-over", message, "warning"))
            else:
                message = (
                    f"labels {image}, as {chosen.file} does. Keep one of the two, or choose with "
                    "--labels or --format."
                )
                self._problems.append(other.problem("labelled-twice", message))
        return chosen

    def _report_failures(self, bare: set[Path]) -> Iterator[Problem]:
        """An unreadable file is an error if it may hold labels that are lacking.

        The images that such a file is named after are taken out of `bare`, being accounted for.
        """
        others = []
        for failure in self._failures:
            if images := bare.intersection(self._index.named_like(failure.file).images):
                bare -= images
                yield failure
            else:
                others.append(failure)
        for failure in others:
            # Most datasets come with notes and lists in .txt files.
            is_note = failure.file.suffix.lower() == ".txt" and bool(self)
            if bare and not is_note:
                yield failure
            elif not is_note:
                message = f"passed over: {failure.message}"
                yield replace(failure, message=message, kind="passed-over", severity="warning")

    def _report_orphans(self, bare: set[Path]) -> Iterator[Problem]:
        """Labels without an image are an error if an image lacks labels: a name may be misspelt."""
        by_file = defaultdict(list)
        for orphan in self._orphans:
            by_file[orphan.file].append(orphan)
        for first, *rest in by_file.values():
            subject = repr(first.image) if first.image else "this file's name"
            others = f", nor {len(rest):,} more that the file names" if rest else ""
            message = f"no image matches {subject}{others}. Add the image, or correct the name."
            yield first.problem("no-image", message, "error" if bare else "warning")
