"""The public datasets, read as they are downloaded. Importing registers them."""

from mmdpd.datasets.benchmarks.fdst import FDSTDataset
from mmdpd.datasets.benchmarks.jhu import JHUCrowdDataset
from mmdpd.datasets.benchmarks.mall import MallDataset
from mmdpd.datasets.benchmarks.nwpu import NWPUCrowdDataset
from mmdpd.datasets.benchmarks.qnrf import QNRFDataset
from mmdpd.datasets.benchmarks.scut_head import SCUTHeadDataset
from mmdpd.datasets.benchmarks.shanghaitech import ShanghaiTechDataset

__all__ = [
    "FDSTDataset",
    "JHUCrowdDataset",
    "MallDataset",
    "NWPUCrowdDataset",
    "QNRFDataset",
    "SCUTHeadDataset",
    "ShanghaiTechDataset",
]
