"""The locator and its parts. Importing registers them all."""

import warnings

with warnings.catch_warnings():
    # mmcv regrets that it lacks a compiled operator, which nothing here uses.
    warnings.filterwarnings("ignore", "Fail to import", UserWarning)
    import mmseg.models  # noqa: F401  A child registry doesn't import its parent's parts.

from mmdpd.models.backbones.context_resnet import ContextResNet
from mmdpd.models.backbones.dinov2 import DINOv2
from mmdpd.models.backbones.vgg_fpn import VGGFPN
from mmdpd.models.decode_heads.decoders import DeconvDecoder, ShuffleDecoder
from mmdpd.models.decode_heads.density_head import DensityHead
from mmdpd.models.decode_heads.iim_head import IIMHead
from mmdpd.models.decode_heads.steerer_head import STEERERHead
from mmdpd.models.decode_heads.threshold import DPDGeneratorHead, ThresholdLearner
from mmdpd.models.losses.erm import ERMLoss
from mmdpd.models.necks.concat_fpn import ConcatFPN
from mmdpd.models.necks.light_fpn import LightFPN
from mmdpd.models.segmentors.erm import ERM
from mmdpd.models.segmentors.locator import IIMLocator
from mmdpd.models.segmentors.terms import Step, Term

__all__ = [
    "ERM",
    "VGGFPN",
    "ConcatFPN",
    "ContextResNet",
    "DINOv2",
    "DPDGeneratorHead",
    "DeconvDecoder",
    "DensityHead",
    "ERMLoss",
    "IIMHead",
    "IIMLocator",
    "LightFPN",
    "STEERERHead",
    "ShuffleDecoder",
    "Step",
    "Term",
    "ThresholdLearner",
]
