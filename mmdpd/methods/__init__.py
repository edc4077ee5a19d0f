"""What is added to a locator's loss. Importing registers it all."""

from mmdpd.methods.adaptation.bnm import BNM
from mmdpd.methods.adaptation.cdan import CDAN
from mmdpd.methods.adaptation.leco import LeCoLoss
from mmdpd.methods.adaptation.mcc import MCC
from mmdpd.methods.baselines.coral import CORAL
from mmdpd.methods.baselines.efdm import EFDM
from mmdpd.methods.baselines.irm import IRM
from mmdpd.methods.baselines.perturbed import (
    FeatureNoise,
    InputJitter,
    InputNoise,
    MCDropout,
    PerturbedProxy,
)
from mmdpd.methods.baselines.rsc import RSC
from mmdpd.methods.dpd import DPD
from mmdpd.methods.leco import LeCo
from mmdpd.methods.method import register_method
from mmdpd.methods.momentum import MomentumTraining
from mmdpd.methods.views import StrongView

__all__ = [
    "BNM",
    "CDAN",
    "CORAL",
    "DPD",
    "EFDM",
    "IRM",
    "MCC",
    "RSC",
    "FeatureNoise",
    "InputJitter",
    "InputNoise",
    "LeCo",
    "LeCoLoss",
    "MCDropout",
    "MomentumTraining",
    "PerturbedProxy",
    "StrongView",
    "register_method",
]
