from collections.abc import Iterator

import numpy as np

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
from mmdpd.heads import Heads
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class JHUCrowdDataset(HeadDataset):
    """JHU-Crowd++ (Sindagi et al., 2020)."""

    folder = "JHU-Crowd"
    layout = "{train,val,test}/{images/0001.jpg, gt/0001.txt}"
    origin = "http://www.crowd-counting.com"

    def entries(self) -> Iterator[Entry]:
        for split in ("train", "val") if self.split == "trainval" else (self.split,):
            labels = self.require(f"{split}/gt")
            for image in find_files(self.require(f"{split}/images"), {".jpg"}):
                heads = read_labels(labels / f"{image.stem}.txt", "jhu")
                # Every head is a box, if only of 0 by 0, so the whole set has radii.
                sizes = np.zeros_like(heads.points) if heads.sizes is None else heads.sizes
                yield image, Heads.from_sizes(heads.points, np.nan_to_num(sizes))
