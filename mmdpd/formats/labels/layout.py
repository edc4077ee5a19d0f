"""Where a folder's label files lie, and which image each of their entries describes."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from mmdpd.formats.files import find_files, is_result
from mmdpd.formats.images import IMAGE_SUFFIXES
from mmdpd.formats.labels.annotation import Annotation
from mmdpd.formats.text import canonical_id, fold


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", re.I)


_IMAGE_WORD = _words(r"images?|imgs?|img1|jpegimages|frames|photos|pictures")
_LABEL_WORD = _words(
    r"labels?|labeltxt|annotations?|annos?|anns?|gts?|ground[-_ ]?truths?|points"
    r"|(json|xml|mat|txt|csv|npy)s?"
)
_AFFIX = re.compile(r"^gt[-_]|[-_.](ann|gt|labels?|points|annotations?)$")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio's.


def is_image_name(name: str) -> bool:
    return PurePath(name).suffix.casefold() in IMAGE_SUFFIXES


def find_nearby(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The label files that go with a folder of images, but lie outside it."""
    folder = _absolute(folder)
    # YOLO keeps the labels of images/train in labels/train.
    top = next((path for path in (folder, folder.parent) if not _subject(path.name)), None)
    below, own = folder.relative_to(top or folder), _subject((top or folder).name)
    siblings = [p for p in sorted((top or folder).parent.iterdir()) if not p.name.startswith(".")]
    folders = [path for path in siblings if path.is_dir() and _LABEL_WORD.search(path.name)]
    # Beside val_images, train_labels is another's. Beside images, yolo_labels may be all there is.
    fitting = [path for path in folders if _subject(path.name) in ("", own)]
    found = []
    for path in fitting if fitting or own else folders:
        if not is_result(path):
            found += find_files(path / below if (path / below).is_dir() else path, suffixes)
    loose = [path for path in siblings if top and path.suffix.lower() in suffixes]
    return found + [path for path in loose if not is_result(path)]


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
        self._by_upload: defaultdict[str, list[Path]] = defaultdict(list)
        self._folder_endings: set[tuple[str, ...]] = set()
        for image, folders in self._places.items():
            key = canonical_id(_stem(image.name))
            self._by_upload[_as_uploaded(_stem(image.name))].append(image)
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

    def nearest_to(self, label_file: Path) -> Match:
        """The images in the folder that lies nearest to a label file, or in all that tie."""
        place, stem = _place(_absolute(label_file)), _subject(label_file.stem)
        fits = {
            folders: (_shared_length(place, folders), folders[-1] == stem)
            for folders in set(self._places.values())
        }
        best = max(fits.values())
        images = [image for image, folders in self._places.items() if fits[folders] == best]
        return Match(images, (0, best[0], False))

    def _find(self, path: Path, label_file: Path) -> Match:
        place = folders = _place(_absolute(path))
        while folders and folders not in self._folder_endings:
            folders = folders[1:]
        stem, words = _stem(path.name), re.split(r"[\W_]", label_file.stem.casefold())
        candidates = self._by_ending.get((*folders, canonical_id(stem)), [])
        if not candidates and _UPLOAD_PREFIX.match(stem):
            candidates = self._by_upload.get(_as_uploaded(stem), [])
        fits = {
            image: (
                len(folders),
                _shared_length(place, self._places[image]),
                image.parent.name.casefold() in words,  # instances_val2017.json and val2017/
                _stem(image.name) == stem,
                image.suffix.casefold() == path.suffix.casefold(),
            )
            for image in candidates
        }
        best = max(fits.values(), default=())
        return Match([image for image, fit in fits.items() if fit == best], best[:3])


def _absolute(path: Path) -> Path:
    # Not resolved, since a linked image keeps its labels beside the link.
    return Path(os.path.normpath(path.absolute()))


def _place(path: Path) -> tuple[str, ...]:
    return tuple(filter(None, map(_subject, path.parts[:-1])))


@lru_cache(maxsize=1024)
def _subject(folder: str) -> str:
    """A folder's name without the words that say what kind of file it holds: val for val_images."""
    return _LABEL_WORD.sub("", _IMAGE_WORD.sub("", fold(folder))).strip("-_. ")


def _as_uploaded(stem: str) -> str:
    """A name as Label Studio stores it, less its prefix."""
    return re.sub(r"[^-\w.]", "", _UPLOAD_PREFIX.sub("", stem).replace(" ", "_"))


def _stem(name: str) -> str:
    stem, dot, suffix = fold(name).rpartition(".")
    return stem if dot + suffix in IMAGE_SUFFIXES else fold(name)


def _shared_length(a: Sequence[str], b: Sequence[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b, strict=False)))
