"""What mmengine's Runner needs from us. Importing registers it."""

from mmdpd.engine.checkpoints import SafeCheckpointHook
from mmdpd.engine.distributed import AnyDeviceDDP
from mmdpd.engine.momentum import MomentumHook
from mmdpd.engine.reporting import ProgressBarHook
from mmdpd.engine.schedule import RelativeTrainLoop, WarmupPolyLR

__all__ = [
    "AnyDeviceDDP",
    "MomentumHook",
    "ProgressBarHook",
    "RelativeTrainLoop",
    "SafeCheckpointHook",
    "WarmupPolyLR",
]
