"""From a dataset's entry to what the model takes. Importing registers the transforms.

They pass a dict with `img` (8-bit BGR, as in MMSegmentation), `heads` and, once anything has moved,
`valid` (0 on padding).
"""

from contextlib import redirect_stdout

with redirect_stdout(None):  # It prints which of its optional parts are missing.
    import mmseg.datasets  # noqa: F401

from mmdpd.datasets.transforms.clutter import PasteClutter
from mmdpd.datasets.transforms.crops import HeadSizedCrop, RandomScaledCrop
from mmdpd.datasets.transforms.geometric import Pad, RandomCrop, RandomFlip, RandomRotate, Resize
from mmdpd.datasets.transforms.loading import LoadAnnotations, LoadImageFromFile, LoadTrainImage
from mmdpd.datasets.transforms.packing import PackSegInputs, PackTrainInputs, PackWholeImage
from mmdpd.datasets.transforms.photometric import CameraDamage, ColourJitter
from mmdpd.datasets.transforms.scenes import Caption, PoorLight, TightFrame

__all__ = [
    "CameraDamage",
    "Caption",
    "ColourJitter",
    "HeadSizedCrop",
    "LoadAnnotations",
    "LoadImageFromFile",
    "LoadTrainImage",
    "PackSegInputs",
    "PackTrainInputs",
    "PackWholeImage",
    "Pad",
    "PasteClutter",
    "PoorLight",
    "RandomCrop",
    "RandomFlip",
    "RandomRotate",
    "RandomScaledCrop",
    "Resize",
    "TightFrame",
]
