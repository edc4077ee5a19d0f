from collections.abc import Iterator

from mmdpd.datasets.base import Entry, HeadDataset
from mmdpd.formats.files import find_files
from mmdpd.formats.labels import read_labels
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class QNRFDataset(HeadDataset):
    """UCF-QNRF (Idrees et al., 2018). Validation is the last fifth of Train."""

    folder = "UCF-QNRF"
    layout = "{Train,Test}/{img_0001.jpg, img_0001_ann.mat}"
    origin = "https://www.crcv.ucf.edu/data/ucf-qnrf/"

    def entries(self) -> Iterator[Entry]:
        half = self.require("Test" if self.split == "test" else "Train")
        for image in self.hold_out(find_files(half, {".jpg"}), 0.2):
            yield image, read_labels(image.with_name(f"{image.stem}_ann.mat"), "mat")
