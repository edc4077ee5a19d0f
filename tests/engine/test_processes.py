"""The shell tools, real kills and several processes."""

import json
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from runs import TINY, as_flags, shell

from mmdpd.models.weights import read_checkpoint

pytestmark = pytest.mark.slow

LIGHT_ON_SCENES = """
_base_ = "mmdpd::dpd/dpd_r18_shha.py"
custom_imports = dict(imports=["probes"])
custom_hooks = [dict(type="SaveEachRank")]
scenes = dict(type="GeneratedCrowdDataset", count=3)
train_dataloader = dict(dataset=dict(scenes, count=8))
val_dataloader = dict(dataset=scenes)
train_cfg = dict(max_iters=4, validations=1)
default_hooks = dict(momentum=dict(start=0.5))
"""


def train_light(folder, processes, **variables):
    (folder / "light.py").write_text(LIGHT_ON_SCENES)
    flags = ["--work-dir", folder, "--backbone-weights", "none"]
    flags += as_flags({"train_dataloader.dataset.pipeline.1.size": 64})
    return shell("tools/dist_train.sh", folder / "light.py", processes, *flags, **variables)


def test_every_rank_ends_with_the_same_weights(tmp_path):
    done = train_light(tmp_path, processes := 4)

    assert (done.returncode, done.stdout) == (0, f"{tmp_path}/best.pth\n"), done.stderr
    assert "the DPD phase starts at step 3" in done.stderr
    saved = read_checkpoint(tmp_path / "last.pth")["state_dict"]
    for rank in range(processes):
        state = torch.load(tmp_path / f"rank_{rank}.pt")
        assert state["batch"] == 8 // processes
        torch.testing.assert_close(state["weights"], saved, rtol=0, atol=0)


def test_two_nodes_meet_through_the_usual_variables(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]

    def node(rank):
        (folder := tmp_path / str(rank)).mkdir()
        return train_light(folder, 1, NNODES=2, NODE_RANK=rank, PORT=port).returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(node, (0, 1))) == [0, 0]
    torch.testing.assert_close(*(torch.load(tmp_path / f"{n}/rank_{n}.pt") for n in (0, 1)))


def test_a_process_count_that_does_not_divide_the_batch_is_explained(tmp_path):
    done = train_light(tmp_path, 3)
    assert done.returncode != 0
    assert "batch of 8 can't be shared evenly by 3 processes" in done.stderr


def test_dice_and_its_gradient_on_two_ranks_equal_those_on_one(tmp_path):
    (tmp_path / "dice.py").write_text("""
import torch
from mmdpd.engine.distributed import process_group
from mmdpd.models.losses.dice import dice_loss

torch.manual_seed(0)
first, second = torch.rand(2, 9, requires_grad=True), torch.rand(2, 9)
whole = dice_loss(first, second)
with process_group("pytorch"):
    rank = torch.distributed.get_rank()
    shared = dice_loss(first[rank], second[rank])
    (gradient,) = torch.autograd.grad(shared, first)
    torch.distributed.all_reduce(gradient)
torch.testing.assert_close((shared, gradient / 2), (whole, *torch.autograd.grad(whole, first)))
""")
    done = shell("tools/torchrun.sh", 2, tmp_path / "dice.py")
    assert done.returncode == 0, done.stderr


def test_a_kill_while_saving_leaves_the_last_good_checkpoint(mmdpd, tmp_path):
    (tmp_path / "doomed.py").write_text(
        '_base_ = "mmdpd::dpd/dpd_demo.py"\n'
        'custom_imports = dict(imports=["probes"])\n'
        'custom_hooks = [dict(type="KillWhileSaving", step=5)]\n'
    )
    flags = ["--work-dir", tmp_path, *as_flags(TINY)]

    killed = shell(sys.executable, "tools/train.py", tmp_path / "doomed.py", *flags)

    assert killed.returncode == -signal.SIGKILL
    assert read_checkpoint(tmp_path / "last.pth")["meta"]["iter"] == 4
    assert mmdpd("train", "dpd_demo", "--resume", *flags).code == 0
    assert read_checkpoint(tmp_path / "last.pth")["meta"]["iter"] == 6


def test_scores_do_not_depend_on_the_number_of_processes(mmdpd, tmp_path):
    learnt = {**TINY, "train_cfg.max_iters": 80, "default_hooks.momentum.start": 1}
    mmdpd("train", "dpd_demo", "--work-dir", tmp_path, *as_flags(learnt))
    run = ["dpd_demo", tmp_path / "last.pth"]
    flags = ["--work-dir", tmp_path, "--targets", "day", *as_flags({"targets.day.count": 5})]

    alone = mmdpd("test", *run, *flags, "--out", "1.json")
    shared = shell("tools/dist_test.sh", *run, 3, *flags, "--out", tmp_path / "3.json")

    one, three = (json.loads((tmp_path / f"{n}.json").read_text()) for n in (1, 3))
    assert one == three and alone.out == shared.stdout
    assert one["targets"]["day"]["f1"] > 30
