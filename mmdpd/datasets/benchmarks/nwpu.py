from collections.abc import Iterator

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.labels import read_labels
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class NWPUCrowdDataset(HeadDataset):
    """NWPU-Crowd (Wang et al., 2020). Its test split has no labels, and serves for a submission."""

    folder = "NWPU-Crowd"
    layout = "{images/0001.jpg, jsons/0001.json, train.txt, val.txt, test.txt}"
    origin = "https://gjy3035.github.io/NWPU-Crowd-Sample-Code/"

    def entries(self) -> Iterator[Entry]:
        for split in ("train", "val") if self.split == "trainval" else (self.split,):
            lines = self.require(f"{split}.txt").read_text("utf-8-sig").splitlines()
            for name, *_ in filter(None, map(str.split, lines)):
                image = self.require(f"images/{name}.jpg")
                if split == "test":
                    yield image, None
                else:
                    yield image, read_labels(self.require(f"jsons/{name}.json"), "nwpu")
