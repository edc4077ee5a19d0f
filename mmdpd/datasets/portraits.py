from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.files import find_files
from mmdpd.heads import Heads
from mmdpd.registry import DATASETS

_LABELS = Path(__file__).with_name("bsds_heads.csv")


@DATASETS.register_module()
class BSDSPortraitDataset(HeadDataset):
    """The close views of people in BSDS500 (Arbeláez et al., 2011), with model-labelled boxes."""

    folder = "BSDS500"
    layout = "data/images/{train,val,test}/2018.jpg"
    origin = "https://github.com/BIDS/BSDS500"
    splits = ("all",)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__("all", **kwargs)

    def entries(self) -> Iterator[Entry]:
        images, points, sizes = np.hsplit(np.loadtxt(_LABELS, str, delimiter=",")[1:], (1, 3))
        for path in find_files(self.require("data/images"), {".jpg"}):
            if (rows := images[:, 0] == path.stem).any():
                yield path, Heads.from_sizes(points[rows], sizes[rows])
