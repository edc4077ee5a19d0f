from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.errors import InputError
from mmdpd.formats.files import find_files
from mmdpd.formats.images import read_header
from mmdpd.formats.labels import read_labels
from mmdpd.formats.nwpu_text import read_ground_truth
from mmdpd.registry import DATASETS

_TRAIN_IMAGES = {"A": 300, "B": 400}


@DATASETS.register_module()
class ShanghaiTechDataset(HeadDataset):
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
        with_radii = part / "test_gt_loc.txt"
        if self.split == "test" and with_radii.exists() and self.radius in (None, "large", "small"):
            yield from self._with_radii(images, with_radii)
        else:
            labels = self.require(f"{half}/ground-truth", f"{half}/ground_truth")
            for image in images:
                yield image, read_labels(labels / f"GT_{image.stem}.mat", "mat")

    def image_id(self, path: Path) -> str:
        return path.stem.removeprefix("IMG_")

    def _with_radii(self, images: list[Path], file: Path) -> Iterator[Entry]:
        truth = read_ground_truth(file)
        for image in images:
            heads = truth.get(str(int(self.image_id(image)) + _TRAIN_IMAGES[self.part]))
            if heads is None:
                raise InputError(f"{file}: has no line for {image.name}.")
            if self.part == "A":  # Its frame is the image doubled, then cut to multiples of 16.
                size = np.array(read_header(image).stored_wh)
                heads = heads.transformed(np.eye(2, 3) * (size / (2 * size // 16 * 16))[:, None])
            yield image, heads
