import re
from collections.abc import Iterator
from typing import Any

from mmdpd.datasets.base import Entry, HeadDataset, MissingDataset
from mmdpd.formats.images import find_images
from mmdpd.heads import Heads
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class UnlabelledDataset(HeadDataset):
    """The images of a folder. It opens no other file, so no label can reach training through it.

    Args:
        folder: Under $MMDPD_DATA, unless there is a `data_root`.
        names: A regular expression that the start of an image's name must match.
        every: Take the first of every so many images, in name order.
    """

    splits = ("all",)
    upright = True

    def __init__(self, folder: str = "", names: str = "", every: int = 1, **kwargs: Any) -> None:
        self.folder, self.names, self.every = folder, re.compile(names), every
        super().__init__("all", **kwargs)

    def entries(self) -> Iterator[Entry]:
        images = find_images(self.require("."))
        for image in [path for path in images if self.names.match(path.name)][:: self.every]:
            yield image, Heads.empty()  # Nothing but the crops' padding is taken from the masks.

    def missing(self, cause: str) -> MissingDataset:
        return MissingDataset(f"{cause}. It should be a folder of the target's images.")
