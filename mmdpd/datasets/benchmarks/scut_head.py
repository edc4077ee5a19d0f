from typing import Any

from mmdpd.datasets.base import HeadDataset, MissingDataset
from mmdpd.datasets.crowd import CrowdDataset
from mmdpd.registry import DATASETS


@DATASETS.register_module()
class SCUTHeadDataset(CrowdDataset):
    """SCUT-HEAD (Peng et al., 2018): Pascal VOC boxes."""

    folder = "SCUT-HEAD"
    layout = "{JPEGImages/PartA_00000.jpg, Annotations/PartA_00000.xml}"
    origin = "https://github.com/HCIILAB/SCUT-HEAD-Dataset-Release"

    def __init__(self, data_root: str | None = None, **kwargs: Any) -> None:
        # Every box is a head, though a few have a mistyped class name.
        super().__init__(data_root, format="voc", classes=["*"], **kwargs)

    def missing(self, cause: str) -> MissingDataset:
        return HeadDataset.missing(self, cause)
