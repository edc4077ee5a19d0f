from collections.abc import Iterator

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.labels import read_mall
from mmdpd.registry import DATASETS

_TRAIN_FRAMES = 800


@DATASETS.register_module()
class MallDataset(HeadDataset):
    """Mall (Chen et al., 2012). Frames 1 to 800 train, the last tenth of them for validation."""

    folder = "Mall"
    layout = "{frames/seq_000001.jpg, mall_gt.mat}"
    origin = "https://personal.ie.cuhk.edu.hk/~ccloy/downloads_mall_dataset.html"
    point_radius = 16

    def entries(self) -> Iterator[Entry]:
        folder, labels = self.require("frames"), read_mall(self.require("mall_gt.mat"))
        frames = [(folder / f"seq_{i:06d}.jpg", heads) for i, heads in enumerate(labels, 1)]
        half = frames[_TRAIN_FRAMES:] if self.split == "test" else frames[:_TRAIN_FRAMES]
        yield from self.hold_out([(path, heads) for path, heads in half if path.exists()], 0.1)
