from collections.abc import Iterator

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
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
                yield image, read_labels(labels / f"{image.stem}.txt", "jhu")
