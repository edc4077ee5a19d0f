"""What every dataset has in common."""

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

from mmdpd.datasets.transforms import PackWholeImage  # First, as it imports mmseg's quietly.

# isort: split
from mmseg.datasets import BaseSegDataset

from mmdpd.datasets.transforms.checking import build_pipeline
from mmdpd.errors import InputError
from mmdpd.evaluation.matching import Radius, has_radii
from mmdpd.heads import Heads

# An image file and its labels, if it has any.
Entry = tuple[Path, Heads | None]


class MissingDataset(InputError):
    """The dataset is not there at all."""


class HeadDataset(BaseSegDataset):
    """A file list and a label reader: a subclass states the class attributes and `entries`.

    Args:
        split: One of `splits`.
        data_root: The dataset's folder. By default it is `folder` under $MMDPD_DATA or `data/`.
        radius: What it is scored at: "large", "small" or pixels. By default the large radius if
            every head has a size, and else `point_radius`.
        scale: A factor by which its images are enlarged, in training and in testing.
        only, without: Patterns, such as `PartA_*`, of the split's images to keep and to leave out.
            They are matched against a file's name less its suffix.
        pipeline: Transforms, ours or MMSegmentation's. Without any, it gives whole RGB arrays.
    """

    METAINFO: ClassVar = dict(classes=("background", "head"), palette=[[0, 0, 0], [255, 214, 0]])

    folder: str  # Under $MMDPD_DATA.
    layout: ClassVar[str]
    origin: ClassVar[str]  # Where to get it.
    splits: ClassVar[tuple[str, ...]] = ("train", "val", "trainval", "test")
    point_radius: ClassVar[float] = 8
    # The public datasets' labels are in the pixels as stored, whatever the EXIF tag says.
    upright: ClassVar[bool] = False

    def __init__(
        self,
        split: str = "test",
        data_root: str | None = None,
        radius: Radius | None = None,
        scale: float = 1,
        pipeline: Sequence[Any] = (),
        only: Sequence[str] = ("*",),
        without: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        if split not in self.splits:
            raise InputError(
                f"{type(self).__name__} has no split {split!r}. Use {', '.join(self.splits)}."
            )
        self.root = (
            Path(data_root)
            if data_root
            else Path(os.environ.get("MMDPD_DATA") or "data", self.folder)
        ).expanduser()
        self.split, self.radius, self.scale = split, radius, scale
        self.only, self.without = only, without
        super().__init__(pipeline=build_pipeline(pipeline) or [PackWholeImage()], **kwargs)

    def entries(self) -> Iterable[Entry]:
        raise NotImplementedError

    def load_data_list(self) -> list[dict]:
        entries = [entry for entry in self.entries() if self._is_wanted(entry[0].stem)]
        if not entries:
            raise self.missing(f"{self.root} has no images for the split {self.split!r}")
        sized = all(heads is None or has_radii(heads) for _, heads in entries)
        if self.radius is None:
            self.radius = "large" if sized else self.point_radius
        elif isinstance(self.radius, str) and not sized:
            raise InputError(
                f"{self.root}: not every head has a size, so there is no {self.radius} radius. "
                "Give a radius in pixels."
            )
        shared = dict(radius=self.radius, scale=self.scale, upright=self.upright)
        return [
            dict(img_path=path, img_id=self.image_id(path), heads=heads, **shared)
            for path, heads in entries
        ]

    def _is_wanted(self, name: str) -> bool:
        def matches(patterns: Sequence[str]) -> bool:
            return any(fnmatchcase(name, pattern) for pattern in patterns)

        return matches(self.only) and not matches(self.without)

    def prepare_data(self, idx: int) -> Any:
        sample = super().prepare_data(idx)
        # Still unpacked, it goes on to transforms that `build_pipeline` has not seen.
        return sample | dict(left_dataset=True) if sample and "heads" in sample else sample

    @property
    def has_labels(self) -> bool:
        return self.get_data_info(0)["heads"] is not None

    def image_paths(self) -> list[Path]:
        return [self.get_data_info(index)["img_path"] for index in range(len(self))]

    def image_id(self, path: Path) -> str:
        """The image's name in submissions and pictures."""
        return path.stem

    def require(self, *spellings: str) -> Path:
        """The file or folder that the root must hold, under one of these names."""
        for spelling in spellings:
            if (self.root / spelling).exists():
                return self.root / spelling
        raise self.missing(f"{self.root / spellings[0]} is missing")

    def missing(self, cause: str) -> MissingDataset:
        return MissingDataset(
            f"{cause}. {type(self).__name__} expects:\n  {self.root}/{self.layout}\n"
            f"Get it from {self.origin}, and set MMDPD_DATA to the folder that holds {self.folder}."
        )

    def hold_out[T](self, items: list[T], val_share: float) -> list[T]:
        """This split's part of a list whose last `val_share` is the validation set."""
        cut = len(items) - max(1, round(val_share * len(items)))
        return {"train": items[:cut], "val": items[cut:]}.get(self.split, items)
