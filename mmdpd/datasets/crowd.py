import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmdpd.datasets.base import Entry, HeadDataset, MissingDataset
from mmdpd.formats.labels import read_folder
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class CrowdDataset(HeadDataset):
    """A folder of images with labels from an ordinary tool.

    Args:
        split: "all", or the "train" or "val" part of the images in name order.
        val_share: The share, at the end, that is "val".
        folder: Under $MMDPD_DATA, if `data_root` is None.
        images, labels, format, classes, unlabelled, drawn_on: As for `survey_folder`; needed only
            where it can't tell.
    """

    folder = ""
    splits = ("all", "train", "val")
    upright = True

    def __init__(
        self,
        data_root: str | None,
        split: str = "all",
        val_share: float = 0.1,
        images: str | None = None,
        labels: str | None = None,
        format: str | None = None,
        classes: Sequence[str] | None = None,
        unlabelled: str | None = None,
        drawn_on: str | None = None,
        folder: str | None = None,
        **kwargs: Any,
    ) -> None:
        self.val_share, self.folder = val_share, folder or self.folder
        self.options: dict[str, Any] = dict(
            images=images,
            labels=labels,
            format=format,
            classes=classes,
            unlabelled=unlabelled,
            drawn_on=drawn_on,
        )
        super().__init__(split, data_root, **kwargs)

    def entries(self) -> Iterator[Entry]:
        for image in self.hold_out(read_folder(self.require("."), **self.options), self.val_share):
            yield image.path, image.heads

    def image_id(self, path: Path) -> str:
        parts = Path(os.path.relpath(path, self.root)).parts
        return "/".join(part for part in parts if part != "..")

    def missing(self, cause: str) -> MissingDataset:
        return MissingDataset(f"{cause}. It should be a folder of images and their label files.")
