"""How the authors of IIM and DPD prepare the datasets: their scales and their match radii."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.errors import InputError
from mmdpd.formats.images import read_header
from mmdpd.formats.nwpu_text import read_ground_truth

LEAST_WH = (1024, 768)


class PaperDataset(HeadDataset):
    """A dataset whose test split can take its heads and radii from a `test_gt_loc.txt`.

    Args:
        enlarge_small: Enlarge each image that is under 1024×768 until it is not.
    """

    def __init__(self, *args: Any, enlarge_small: bool = False, **kwargs: Any) -> None:
        self.enlarge_small = enlarge_small
        super().__init__(*args, **kwargs)

    def load_data_list(self) -> list[dict]:
        items = super().load_data_list()
        for item in items if self.enlarge_small else ():
            item["scale"] *= max(1, *(LEAST_WH / _size_wh(item["img_path"])).tolist())
        return items

    def radii_file(self, folder: Path) -> Path | None:
        """The file, if it is there and this split is scored by it."""
        if self.split == "test" and self.radius in (None, "large", "small"):
            return min(folder.glob("*test_gt_loc.txt"), default=None)
        return None


def with_radii(
    images: Iterable[Path],
    file: Path,
    ids_from: int,
    frame: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Iterator[Entry]:
    """Each image with its line of the file, whose id is `ids_from` plus the image's number.

    Args:
        frame: From an image's width and height, those of the copy that the line describes.
    """
    truth = read_ground_truth(file)
    for image in images:
        heads = truth.get(str(ids_from + int(image.stem.rpartition("_")[2])))
        if heads is None:
            raise InputError(f"{file}: has no line for {image.name}.")
        if frame:
            size_wh = _size_wh(image)
            heads = heads.transformed(np.eye(2, 3) * (size_wh / frame(size_wh))[:, None])
        yield image, heads


def prepared_size(size_wh: np.ndarray, rounding: int) -> np.ndarray:
    """The size of the authors' copy of a QNRF or JHU image, in multiples of 16.

    Args:
        rounding: For an image that is large enough, 0 if its sides were cut and 1 if they grew.
    """
    shares = size_wh / LEAST_WH
    if shares.min() >= 1:
        return (size_wh // 16 + rounding) * 16
    short = int(shares[0] > shares[1])
    long_side = (math.floor(size_wh[1 - short] / shares[short]) // 16 + 1) * 16
    return np.where(np.arange(2) == short, LEAST_WH, long_side)


def _size_wh(image: Path) -> np.ndarray:
    return np.array(read_header(image).stored_wh)
