"""Where a folder's label files lie, and which image each of their entries describes."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from mmdpd.formats.files import find_files, is_result
from mmdpd.formats.images import IMAGE_SUFFIXES
from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.text import canonical_id, fold

_IMAGE_FOLDER = re.compile(r"images?|imgs?|jpegimages|frames|photos|pictures", re.I)
_LABEL_FOLDER = re.compile(
    r"labels?|annotations?|anns?|gts?|ground[-_ ]?truths?|(json|xml|mat|txt|csv)s?", re.I
)
_AFFIX = re.compile(r"^gt[-_]|[-_.](ann|gt|labels?|points|annotations?)$")


def find_nearby(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The label files that go with a folder of images, but lie outside it."""
    folder = _absolute(folder)
    # YOLO keeps the labels of images/train in labels/train.
    top = next(
        (path for path in (folder, folder.parent) if _IMAGE_FOLDER.fullmatch(path.name)), None
    )
    below = folder.relative_to(top or folder)
    found = []
    for path in sorted((top or folder).parent.iterdir()):
        if path.is_dir() and _LABEL_FOLDER.fullmatch(path.name):
            found += find_files(path / below if (path / below).is_dir() else path, suffixes)
        elif top and path.suffix.lower() in suffixes and not path.name.startswith("."):
            found += [] if is_result(path) else [path]
    return found


class Match(NamedTuple):
    """The images that fit a name best, and how well their folders agree with the name's."""

    images: list[Path]
    fit: tuple[int, ...] = ()


class ImageIndex:
    """Finds images by name, and tells namesakes apart by their folders.

    Folders such as `images` and `labels` don't count, so that train/labels/1.txt and
    train/images/1.jpg are in the same place.
    """

    def __init__(self, images: Sequence[Path]) -> None:
        self._by_path = {_absolute(image): image for image in images}
        self._top = Path(os.path.commonpath([path.parent for path in self._by_path]))
        self._by_ending: defaultdict[tuple[str, ...], list[Path]] = defaultdict(list)
        self._places = {image: _place(path) for path, image in self._by_path.items()}
        self._folder_endings: set[tuple[str, ...]] = set()
        for image, folders in self._places.items():
            key = canonical_id(_stem(image.name))
            for start in range(len(folders) + 1):
                self._folder_endings.add(folders[start:])
                self._by_ending[(*folders[start:], key)].append(image)

    def named_like(self, label_file: Path) -> Match:
        """The image that a label file is named after."""
        stem = label_file.stem
        for name in (stem, _AFFIX.sub("", stem.casefold())):
            if (match := self._find(label_file.with_name(name or stem), label_file)).images:
                break
        return match

    def described_by(self, annotation: Annotation, alone: bool) -> Match | None:
        """An entry's image, or None if it is one that exists but isn't among those indexed.

        `alone` says that the entry's file describes no other image.
        """
        own = self.named_like(annotation.file) if alone else Match([])
        if not annotation.image:
            return own
        name = PurePath(str(annotation.image).strip().replace("\\", "/"))
        path = _absolute(annotation.file.parent / name)
        # A bare name inside a file goes stale on renaming, so the file's own name counts first.
        if path in self._by_path and (len(name.parts) > 1 or len(own.images) != 1):
            return Match([self._by_path[path]], (len(_place(path)), len(_place(path)), False))
        if len(own.images) == 1:
            return own
        if not alone and os.path.isfile(path):  # noqa: PTH113, as Path.is_file raises on long names
            return None
        stated = self._find(path, annotation.file)
        # Of namesakes, a name such as COCO's means the one that it leads to from the top folder.
        if (from_top := self._by_path.get(self._top / name)) and from_top in stated.images:
            return Match([from_top], stated.fit)
        return stated if stated.images else own

    def _find(self, path: Path, label_file: Path) -> Match:
        place = folders = _place(_absolute(path))
        while folders and folders not in self._folder_endings:
            folders = folders[1:]
        stem, words = _stem(path.name), re.split(r"[\W_]", label_file.stem.casefold())
        fits = {
            image: (
                len(folders),
                _shared_length(place, self._places[image]),
                image.parent.name.casefold() in words,  # instances_val2017.json and val2017/
                _stem(image.name) == stem,
                image.suffix.casefold() == path.suffix.casefold(),
            )
            for image in self._by_ending.get((*folders, canonical_id(stem)), [])
        }
        best = max(fits.values(), default=())
        return Match([image for image, fit in fits.items() if fit == best], best[:3])


def _absolute(path: Path) -> Path:
    # Not resolved, since a linked image keeps its labels beside the link.
    return Path(os.path.normpath(path.absolute()))


def _place(path: Path) -> tuple[str, ...]:
    return tuple(
        fold(name)
        for name in path.parts[:-1]
        if not (_IMAGE_FOLDER.fullmatch(name) or _LABEL_FOLDER.fullmatch(name))
    )


def _stem(name: str) -> str:
    stem, dot, suffix = fold(name).rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES else fold(name)


def _shared_length(a: Sequence[str], b: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b)))
