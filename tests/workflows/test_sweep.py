import json
import signal
import sys
import time
from pathlib import Path

import pytest
import torch
from probes import record
from runs import TINY, as_flags, shell, tiny_config

from mmdpd.engine.branching import erm_phase
from mmdpd.engine.runs import train
from mmdpd.formats.files import holding
from mmdpd.workflows.study.plan import plan_runs
from mmdpd.workflows.study.results import Result

FLAGS = ["--targets", "fog", "--out", "out", *as_flags({**TINY, "targets.fog.count": 2})]
CONFIGS = dict(
    erm='model = dict(_delete_=True, type="ERM", locator=_base_.model.locator, '
    "loss=_base_.model.loss, test_cfg=_base_.model.test_cfg)\n"
    "default_hooks = dict(momentum=None)",
    dpd="",
    broken="model = dict(proxy_dice_wieght=1)",
)


def write_configs(folder):
    for name, body in CONFIGS.items():
        (folder / f"{name}.py").write_text(f'_base_ = "mmdpd::dpd/dpd_demo.py"\n{body}\n')


@pytest.mark.slow
def test_a_sweep_shares_its_erm_phase_outlives_a_failure_and_repeats_nothing(mmdpd, tmp_path):
    write_configs(tmp_path)

    outcome = mmdpd("sweep", "broken.py", "erm.py", "dpd.py", *FLAGS)

    assert outcome.code == 1
    assert "proxy_dice_wieght" in outcome.err
    assert "Traceback" in Path("out/runs/broken/seed_0/error.txt").read_text()
    assert len(list(Path("out/erm_phases").iterdir())) == 1
    erm, dpd = (Result.read(Path(f"out/runs/{n}/seed_0/result.json")) for n in ("erm", "dpd"))
    assert erm.curve[:3] == dpd.curve[:3]
    assert [point["step"] for point in dpd.curve if "loss_momentum" in point] == [4, 5, 6]
    assert outcome.out.strip() == Path("out/tables.md").read_text().strip()
    assert Path("out/curves.png").read_bytes().startswith(b"\x89PNG")
    scored = mmdpd("test", "dpd.py", "out/runs/dpd/seed_0/last.pth", *FLAGS, "--out", "test.json")
    assert scored.code == 0
    assert (
        json.loads(Path("test.json").read_text())["targets"]["fog"] == dpd.targets["fog"]["scores"]
    )

    again = mmdpd("sweep", "erm.py", "dpd.py", *FLAGS)
    assert (again.code, again.out, "Run " in again.err) == (0, outcome.out, False)
    assert "other settings" in mmdpd("sweep", "dpd.py", *FLAGS, "train_cfg.max_iters=7").err
    other_seed = ["--seeds", 1, *FLAGS, "model.proxy_dice_weight=5"]
    assert "seed_0: was run with other settings" in mmdpd("sweep", "dpd.py", *other_seed).err
    mended = plan_runs(dict(broken=tiny_config("")), [0], ["fog"], Path("out"), None)
    assert mended[0].unscored
    assert mmdpd("sweep", "erm.py", *FLAGS, "targets.day.count=1", "--targets", "day").code == 0
    extended = Result.read(Path("out/runs/erm/seed_0/result.json"))
    assert (extended.curve, list(extended.targets)) == (erm.curve, ["fog", "day"])
    with holding(Path("out"), "sweep"):
        assert "another sweep" in mmdpd("sweep", "dpd.py", *FLAGS).err


def kill_a_sweep(tmp_path, number, code):
    """Returns the command, once the run has died with the sweep."""
    (tmp_path / "killer.py").write_text(
        '_base_ = "mmdpd::dpd/dpd_demo.py"\ncustom_imports = dict(imports=["probes"])\n'
        f'custom_hooks = [dict(type="KillTheSweepOnce", step=5, number={number:d})]\n'
    )
    command = [sys.executable, "-m", "mmdpd", "sweep", "killer.py", *FLAGS]
    last = tmp_path / "out/runs/killer/seed_0/last.pth"

    assert shell(*command, cwd=tmp_path).returncode == code
    time.sleep(0.5)
    assert torch.load(last)["meta"]["iter"] == 4
    return command


@pytest.mark.slow
def test_a_terminated_sweep_ends_its_run(tmp_path):
    kill_a_sweep(tmp_path, signal.SIGTERM, 143)


@pytest.mark.slow
def test_a_killed_sweep_goes_on_from_its_last_checkpoint(tmp_path):
    command = kill_a_sweep(tmp_path, signal.SIGKILL, -9)
    assert shell(*command, cwd=tmp_path).returncode == 0
    assert (tmp_path / "started_at").read_text().split() == ["0", "3", "4"]


@pytest.mark.slow
def test_a_branch_starts_with_the_phases_weights_optimizer_and_rate(tmp_path):
    direct = record(tiny_config(tmp_path / "direct"))
    phase = erm_phase(tiny_config(tmp_path / "phase"), 3)
    train(phase)
    hook = dict(type="BranchHook", checkpoint=str(tmp_path / "phase/last.pth"))
    branch = record(tiny_config(tmp_path / "branch", **{"default_hooks.branch": hook}))

    stored = torch.load(tmp_path / "phase/last.pth")
    assert branch.rates == {step: direct.rates[step] for step in (4, 5, 6)}
    torch.testing.assert_close(branch.first_optimizer_state, stored["optimizer"]["state"])
    for name, weights in stored["state_dict"].items():
        assert torch.equal(branch.states[3][name], weights)


def test_only_runs_with_the_same_erm_phase_share_it(tmp_path):
    changes = dict(
        plain={},
        weighted={"model.proxy_dice_weight": 0.5},
        generator={"optim_wrapper.paramwise_cfg.custom_keys.generator.lr_mult": 1},
        faster={"optim_wrapper.optimizer.lr": 0.1},
        later={"default_hooks.momentum.start": 0.7},
    )
    configs = {name: tiny_config(tmp_path, **options) for name, options in changes.items()}
    phases = [run.phase.work_dir for run in plan_runs(configs, [0, 1], ["fog"], tmp_path, None)]
    assert [phases.index(phase) for phase in phases] == [0, 0, 0, 3, 4, 5, 5, 5, 8, 9]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["dpd_demo", "--targets", "moon"], "no target moon"),
        (["--tables-only"], "no finished run"),
        (["dpd.py", "ablations/dpd"], "Rename one"),
    ],
)
def test_mistakes_are_refused_before_any_training(mmdpd, tmp_path, arguments, message):
    write_configs(tmp_path)
    outcome = mmdpd("sweep", *arguments)
    assert (outcome.code, message in outcome.err) == (1, True)
    assert not list(tmp_path.rglob("*.pth"))
