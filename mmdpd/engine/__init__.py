"""What mmengine's Runner needs from us. Importing registers it."""

from mmdpd.engine.batches import TargetHook
from mmdpd.engine.branching import BranchHook
from mmdpd.engine.checkpoints import SafeCheckpointHook
from mmdpd.engine.distributed import AnyDeviceDDP
from mmdpd.engine.guard import GuardHook
from mmdpd.engine.masks import MaskHook
from mmdpd.engine.momentum import GeneratorRestartHook, MomentumHook
from mmdpd.engine.reporting import ProgressBarHook
from mmdpd.engine.schedule import RelativeTrainLoop, WarmupPolyLR
from mmdpd.engine.warm_start import WarmStartHook

__all__ = [
    "AnyDeviceDDP",
    "BranchHook",
    "GeneratorRestartHook",
    "GuardHook",
    "MaskHook",
    "MomentumHook",
    "ProgressBarHook",
    "RelativeTrainLoop",
    "SafeCheckpointHook",
    "TargetHook",
    "WarmStartHook",
    "WarmupPolyLR",
]
