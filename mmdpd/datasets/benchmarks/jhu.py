from collections.abc import Iterator
from functools import partial

import numpy as np

from mmdpd.datasets.base import Entry
from mmdpd.datasets.benchmarks.protocol import PaperDataset, prepared_size, with_radii
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
from mmdpd.heads import Heads
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class JHUCrowdDataset(PaperDataset):
    """JHU-Crowd++ (Sindagi et al., 2020)."""

    folder = "JHU-Crowd"
    layout = "{train,val,test}/{images/0001.jpg, gt/0001.txt}"
    origin = "http://www.crowd-counting.com"

    def entries(self) -> Iterator[Entry]:
        for split in ("train", "val") if self.split == "trainval" else (self.split,):
            images = find_files(self.require(f"{split}/images"), {".jpg"})
            if file := self.radii_file(self.root):
                yield from with_radii(images, file, 0, partial(prepared_size, rounding=0))
            else:
                labels = self.require(f"{split}/gt")
                for image in images:
                    yield image, _squared(read_labels(labels / f"{image.stem}.txt", "jhu"))


def _squared(heads: Heads) -> Heads:
    """As the authors of IIM have them: squares of a box's longer side, and none for 0×0."""
    sizes = np.zeros_like(heads.points) if heads.sizes is None else np.nan_to_num(heads.sizes)
    sides = sizes.max(1)
    return Heads.from_sizes(heads.points, np.column_stack([sides, sides]))[sides > 0]
