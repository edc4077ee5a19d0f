"""Each launcher and launch script, with stand-ins for the cluster's programs."""

import os
import shutil
import socket
from datetime import timedelta
from unittest.mock import patch

import pytest
import torch
from runs import ROOT, shell, tiny_config

from mmdpd import InputError
from mmdpd.engine.distributed import AnyDeviceDDP, process_group
from mmdpd.engine.runs import train

LONE_RANK = {
    "pytorch": dict(RANK="0", WORLD_SIZE="1", LOCAL_RANK="0", MASTER_ADDR="127.0.0.1"),
    "slurm": dict(SLURM_PROCID="0", SLURM_NTASKS="1", SLURM_LOCALID="0", SLURM_NODELIST="n[1-2]"),
    "mpi": {
        f"OMPI_COMM_WORLD_{name}": value
        for name, value in dict(RANK="0", SIZE="1", LOCAL_RANK="0", LOCAL_SIZE="1").items()
    },
}


def program(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(autouse=True)
def environment(tmp_path):
    program(tmp_path / "bin/scontrol", "echo 127.0.0.1; echo n2")
    with patch.dict(os.environ, PATH=f"{tmp_path}/bin:/usr/bin:/bin", CUDA_VISIBLE_DEVICES="-1"):
        yield


@pytest.mark.slow
@pytest.mark.filterwarnings("error:Setting .*_NUM_THREADS")
@pytest.mark.parametrize("launcher", LONE_RANK)
def test_each_launcher_trains_with_the_configs_dist_cfg(launcher, tmp_path, port, caplog):
    os.environ.pop("MKL_NUM_THREADS", None)
    os.environ.update(LONE_RANK[launcher], MASTER_PORT=str(port if launcher == "pytorch" else 1))
    options = {"env_cfg.dist_cfg": dict(backend="nccl", port=port, timeout=77)}
    config = tiny_config(tmp_path / "run", **options, **{"train_cfg.max_iters": 1})
    start = torch.distributed.init_process_group

    def start_on_port(*arguments, **settings):
        assert os.environ["MASTER_PORT"] == str(port)
        start(*arguments, **settings)

    with patch("torch.distributed.init_process_group", wraps=start_on_port) as started:
        assert train(config, launcher).name == "best.pth"

    started.assert_called_once_with("gloo", timeout=timedelta(seconds=77))
    assert "run on CPUs" in caplog.text


@pytest.mark.parametrize("launcher", LONE_RANK)
def test_a_launcher_that_started_nothing_is_explained(launcher):
    with pytest.raises(InputError, match="is for processes that"), process_group(launcher):
        pass


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a PyTorch that can use no GPU")
@pytest.mark.parametrize("sign", ["driver", "variable"])
def test_ranks_meant_for_gpus_do_not_fall_back_to_cpus(sign, tmp_path):
    os.environ.update(LONE_RANK["pytorch"], CUDA_VISIBLE_DEVICES="0,1")
    if sign == "driver":
        del os.environ["CUDA_VISIBLE_DEVICES"]
        program(tmp_path / "bin/nvidia-smi", "")
    with pytest.raises(InputError, match="can use none"), process_group("pytorch"):
        pass


def test_under_gloo_a_model_comes_back_from_a_device_such_as_mps(port):
    class Elsewhere(torch.nn.Linear):
        def cpu(self):
            return self.to_empty(device="cpu")

    os.environ.update(LONE_RANK["pytorch"], MASTER_PORT=str(port))
    with process_group("pytorch"):
        wrapped = AnyDeviceDDP(Elsewhere(1, 1, device="meta"), [0])
    assert wrapped.module.weight.device.type == "cpu"


@pytest.mark.parametrize(
    ("variables", "chosen"),
    [
        ({}, "checkout"),
        (dict(CONDA_DEFAULT_ENV="base"), "checkout"),
        (dict(CONDA_DEFAULT_ENV="crowds"), "active"),
        (dict(VIRTUAL_ENV="elsewhere"), "active"),
    ],
)
def test_the_scripts_prefer_the_active_environment(tmp_path, variables, chosen):
    program(tmp_path / "bin/python", "echo active")
    program(tmp_path / ".venv/bin/python", "echo checkout")
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    unset = dict(PYTHON="", VIRTUAL_ENV="", CONDA_DEFAULT_ENV="")
    done = shell(tmp_path / "tools/dist_train.sh", "dpd_demo", 2, **unset | variables)
    assert done.stdout == f"{chosen}\n"


@pytest.mark.parametrize("command", [["train", "dpd_shha"], ["test", "dpd_shha", "best.pth"]])
def test_slurm_is_asked_for_a_task_a_gpu(tmp_path, command):
    program(tmp_path / "bin/srun", 'echo "$@"')
    tool, *arguments = command
    done = shell(f"tools/slurm_{tool}.sh", "part", "job", *arguments, "--more", GPUS=16)
    assert "--gres gpu:8 --ntasks 16 --ntasks-per-node 8" in done.stdout
    assert done.stdout.endswith(f"{tool}.py {' '.join(arguments)} --launcher slurm --more\n")
