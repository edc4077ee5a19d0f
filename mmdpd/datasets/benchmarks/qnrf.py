from collections.abc import Iterator
from functools import partial

from mmdpd.datasets.base import Entry
from mmdpd.datasets.benchmarks.protocol import PaperDataset, prepared_size, with_radii
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
from mmdpd.registry import DATASETS

_TRAIN_IMAGES = 1201


@DATASETS.register_module()
class QNRFDataset(PaperDataset):
    """UCF-QNRF (Idrees et al., 2018). Validation is the last fifth of Train."""

    folder = "UCF-QNRF"
    layout = "{Train,Test}/{img_0001.jpg, img_0001_ann.mat}"
    origin = "https://www.crcv.ucf.edu/data/ucf-qnrf/"

    def entries(self) -> Iterator[Entry]:
        half = self.require("Test" if self.split == "test" else "Train")
        images = self.hold_out(find_files(half, {".jpg"}), 0.2)
        if file := self.radii_file(self.root):
            yield from with_radii(images, file, _TRAIN_IMAGES, partial(prepared_size, rounding=1))
        else:
            for image in images:
                yield image, read_labels(image.with_name(f"{image.stem}_ann.mat"), "mat")
