"""The locator, its parts, and the methods that train it. Importing registers them all."""

import warnings

with warnings.catch_warnings():
    # mmcv regrets that it lacks a compiled operator, which nothing here uses.
    warnings.filterwarnings("ignore", "Fail to import", UserWarning)
    import mmseg.models  # noqa: F401  A child registry doesn't import its parent's parts.

from mmdpd.models.backbones.vgg_fpn import VGGFPN
from mmdpd.models.baselines.coral import CORAL
from mmdpd.models.baselines.efdm import EFDM
from mmdpd.models.baselines.irm import IRM
from mmdpd.models.baselines.perturbed import (
    FeatureNoise,
    InputJitter,
    InputNoise,
    MCDropout,
    PerturbedProxy,
)
from mmdpd.models.baselines.rsc import RSC
from mmdpd.models.decode_heads.decoders import DeconvDecoder, ShuffleDecoder
from mmdpd.models.decode_heads.iim_head import IIMHead
from mmdpd.models.decode_heads.threshold import DPDGeneratorHead, ThresholdLearner
from mmdpd.models.losses.adaptation.bnm import BNM
from mmdpd.models.losses.adaptation.cdan import CDAN
from mmdpd.models.losses.adaptation.leco import LeCoLoss
from mmdpd.models.losses.adaptation.mcc import MCC
from mmdpd.models.losses.erm import ERMLoss
from mmdpd.models.necks.concat_fpn import ConcatFPN
from mmdpd.models.necks.light_fpn import LightFPN
from mmdpd.models.segmentors.dpd import DPD
from mmdpd.models.segmentors.erm import ERM
from mmdpd.models.segmentors.leco import LeCo, LeCoDPD
from mmdpd.models.segmentors.locator import IIMLocator
from mmdpd.models.segmentors.momentum import MomentumTraining
from mmdpd.models.views import StrongView

__all__ = [
    "BNM",
    "CDAN",
    "CORAL",
    "DPD",
    "EFDM",
    "ERM",
    "IRM",
    "MCC",
    "RSC",
    "VGGFPN",
    "ConcatFPN",
    "DPDGeneratorHead",
    "DeconvDecoder",
    "ERMLoss",
    "FeatureNoise",
    "IIMHead",
    "IIMLocator",
    "InputJitter",
    "InputNoise",
    "LeCo",
    "LeCoDPD",
    "LeCoLoss",
    "LightFPN",
    "MCDropout",
    "MomentumTraining",
    "PerturbedProxy",
    "ShuffleDecoder",
    "StrongView",
    "ThresholdLearner",
]
