"""From a dataset's entry to what the model takes. Importing registers the transforms.

They pass a dict with `img` (8-bit RGB), `heads` and, once cropped, `valid` (0 on padding).
"""

from mmdpd.datasets.transforms.clutter import PasteClutter
from mmdpd.datasets.transforms.crops import HeadSizedCrop, RandomScaledCrop
from mmdpd.datasets.transforms.loading import LoadTrainImage, PackTestInputs, PackTrainInputs
from mmdpd.datasets.transforms.photometric import CameraDamage, ColourJitter
from mmdpd.datasets.transforms.scenes import Caption, PoorLight, TightFrame

__all__ = [
    "CameraDamage",
    "Caption",
    "ColourJitter",
    "HeadSizedCrop",
    "LoadTrainImage",
    "PackTestInputs",
    "PackTrainInputs",
    "PasteClutter",
    "PoorLight",
    "RandomScaledCrop",
    "TightFrame",
]
