"""Several processes, on GPUs or on CPUs."""

import logging
import os
import shutil
import subprocess
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
from mmengine import dist
from mmengine.model import MMDistributedDataParallel, is_model_wrapper
from mmengine.registry import MODEL_WRAPPERS
from torch import Tensor, nn

from mmdpd.errors import InputError

logger = logging.getLogger(__name__)

# The program behind each launcher, and its names for torchrun's variables.
_VARIABLES = ("RANK", "WORLD_SIZE", "LOCAL_RANK")
_LAUNCHERS = {
    "pytorch": ("tools/dist_train.sh or torchrun", _VARIABLES),
    "slurm": ("srun", ("SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID")),
    "mpi": (
        "Open MPI's mpirun",
        ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ),
}


@contextmanager
def process_group(
    launcher: str,
    backend: str = "nccl",
    port: int | None = None,
    timeout: float | None = None,
    **more: Any,
) -> Iterator[None]:
    """Join the launcher's processes, on CPUs too, which mmengine can't. The rest is `dist_cfg`.

    Args:
        backend: On GPUs. CPUs always use gloo.
        port: To meet on, under Slurm and MPI. torchrun has chosen its own.
        timeout: In seconds.
    """
    if launcher == "none":
        yield
        return
    _as_under_torchrun(launcher, port)
    torch.distributed.init_process_group(
        backend if _take_gpu() else "gloo",
        timeout=None if timeout is None else timedelta(seconds=timeout),
        **more,
    )
    yield
    # A rank that leaves while another still talks to it aborts.
    dist.barrier()
    torch.distributed.destroy_process_group()


def _as_under_torchrun(launcher: str, port: int | None) -> None:
    program, names = _LAUNCHERS[launcher]
    if not all(name in os.environ for name in names):
        raise InputError(f"--launcher {launcher} is for processes that {program} has started.")
    os.environ.update(zip(_VARIABLES, [os.environ[name] for name in names], strict=True))
    for threads in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(threads, "1")  # Or mmengine does, with a warning from each process.
    if launcher != "pytorch":
        os.environ["MASTER_PORT"] = str(port or os.environ.get("MASTER_PORT", 29500))
        os.environ["MASTER_ADDR"] = os.environ.get("MASTER_ADDR") or _first_node(launcher)


def _first_node(launcher: str) -> str:
    if launcher == "slurm":
        command = ["scontrol", "show", "hostnames", os.environ["SLURM_NODELIST"]]
        return subprocess.check_output(command, text=True).split()[0]
    if os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") != os.environ["WORLD_SIZE"]:
        raise InputError("On several nodes, name the first: mpirun -x MASTER_ADDR=NODE ...")
    return "127.0.0.1"


def _take_gpu() -> bool:
    """Give this rank its GPU. Ranks train on CPUs only where no GPU was meant for them."""
    index, gpus = int(os.environ["LOCAL_RANK"]), torch.cuda.device_count()
    if torch.cuda.is_available():
        if index >= gpus:
            raise InputError(f"This node has {gpus} GPUs. Start no more processes on it than that.")
        torch.cuda.set_device(index)
        return True
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible not in ("", "-1") and (visible or shutil.which("nvidia-smi")):
        raise InputError(
            f"This machine is set up for GPUs, but PyTorch {torch.__version__} can use none. "
            "Install a CUDA build of it, or set CUDA_VISIBLE_DEVICES=-1 to run on CPUs."
        )
    if os.environ["RANK"] == "0":
        logger.warning("No GPU is in use: the %s processes run on CPUs.", os.environ["WORLD_SIZE"])
    return False


def detect_launcher() -> str:
    return "pytorch" if "LOCAL_RANK" in os.environ else "none"


def unwrapped(model: nn.Module) -> Any:
    return model.module if is_model_wrapper(model) else model


# In the root registry, which is the only one that the Runner looks in for a wrapper.
@MODEL_WRAPPERS.register_module()
class AnyDeviceDDP(MMDistributedDataParallel):
    """DDP that leaves the same weights, BN statistics too, on every rank after each step."""

    def __init__(self, module: nn.Module, device_ids: list[int]) -> None:
        # mmengine has put the model on Apple's MPS if it could, where gloo can't follow.
        on_gpu = next(module.parameters()).is_cuda
        # torch 2.13 deprecates `broadcast_buffers` for an argument that 2.11 lacks.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            super().__init__(
                nn.SyncBatchNorm.convert_sync_batchnorm(module) if on_gpu else module.cpu(),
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
