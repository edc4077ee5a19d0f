"""Several processes, on GPUs or on CPUs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine import dist
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.registry import MODEL_WRAPPERS
from torch import Tensor, nn

from mmdpd.errors import InputError


@contextmanager
def process_group(launcher: str) -> Iterator[None]:
    """Join the launcher's processes: by NCCL on GPUs, and on CPUs by gloo, as mmengine can't."""
    if launcher == "none":
        yield
        return
    if torch.cuda.is_available():
        dist.init_dist(launcher, "nccl")
    elif detect_launcher() == "none":
        raise InputError(
            "Without GPUs, start several processes with tools/dist_train.sh or torchrun."
        )
    else:
        torch.distributed.init_process_group("gloo")
    yield
    # A rank that leaves while another still talks to it aborts.
    dist.barrier()
    torch.distributed.destroy_process_group()


def detect_launcher() -> str:
    return "pytorch" if "LOCAL_RANK" in os.environ else "none"


def unwrapped(model: nn.Module) -> Any:
    return model.module if is_model_wrapper(model) else model


# In the root registry, which is the only one that the Runner looks in for a wrapper.
@MODEL_WRAPPERS.register_module()
class AnyDeviceDDP(MMDistributedDataParallel):
    """DDP that leaves the same weights, BN statistics too, on every rank after each step."""

    def __init__(self, module: nn.Module, device_ids: list[int]) -> None:
        on_gpu = next(module.parameters()).is_cuda
        super().__init__(
            nn.SyncBatchNorm.convert_sync_batchnorm(module) if on_gpu else module,
            device_ids=device_ids if on_gpu else None,
            broadcast_buffers=False,
            find_unused_parameters=True,  # The generator rests during the ERM phase.
        )

    def train_step(self, data: Any, optim_wrapper: Any) -> dict[str, Tensor]:
        logged = super().train_step(data, optim_wrapper)
        # SyncBN needs GPUs. On CPUs each rank normalises its own crops.
        statistics = [
            buffer
            for layer in self.module.modules()
            if isinstance(layer, nn.BatchNorm2d) and layer.training
            for buffer in layer.buffers()
            if buffer.is_floating_point()
        ]
        dist.all_reduce_params(statistics, op="mean")
        return logged
