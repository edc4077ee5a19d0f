from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.datasets.base import Entry
from mmdpd.datasets.benchmarks.protocol import PaperDataset, with_radii
from mmdpd.errors import InputError
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
from mmdpd.registry import DATASETS

_TRAIN_IMAGES = {"A": 300, "B": 400}


@DATASETS.register_module()
class ShanghaiTechDataset(PaperDataset):
    """ShanghaiTech part A or B (Zhang et al., 2016). Validation is the last tenth of train.

    The test split takes its heads and radii from `test_gt_loc.txt` if the part's folder has one,
    unless the radius is given in pixels.
    """

    folder = "ShanghaiTech"
    layout = "part_{A,B}/{train,test}_data/{images/IMG_1.jpg, ground-truth/GT_IMG_1.mat}"
    origin = "https://github.com/desenzhou/ShanghaiTechDataset"

    def __init__(self, part: str = "A", **kwargs: Any) -> None:
        if part not in _TRAIN_IMAGES:
            raise InputError(f"ShanghaiTech has no part {part!r}. Use A or B.")
        self.part = part
        super().__init__(**kwargs)

    def entries(self) -> Iterator[Entry]:
        part = self.require(f"part_{self.part}", f"part_{self.part}_final")
        half = f"{part.name}/{'test' if self.split == 'test' else 'train'}_data"
        images = self.hold_out(find_files(self.require(f"{half}/images"), {".jpg"}), 0.1)
        if file := self.radii_file(part):
            frame = _doubled if self.part == "A" else None
            yield from with_radii(images, file, _TRAIN_IMAGES[self.part], frame)
        else:
            labels = self.require(f"{half}/ground-truth", f"{half}/ground_truth")
            for image in images:
                yield image, read_labels(labels / f"GT_{image.stem}.mat", "mat")

    def image_id(self, path: Path) -> str:
        return path.stem.removeprefix("IMG_")


def _doubled(size_wh: np.ndarray) -> np.ndarray:
    return 2 * size_wh // 16 * 16
