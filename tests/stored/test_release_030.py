"""What users stored with 0.3.0 opens whole, and gives the same results."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from probes import Recorder

from mmdpd import Locator
from mmdpd.config import load_config
from mmdpd.engine.runs import running
from mmdpd.workflows.study.results import Result


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("0.3.0"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def read(name):
    return json.loads(Path(name).read_text())


def assert_as_predicted(points, scores):
    then = read("predictions.jsonl")
    order, order_then = (np.lexsort(np.rint(each).T) for each in (points, then["points"]))
    np.testing.assert_allclose(
        np.take(points, order, 0), np.take(then["points"], order_then, 0), atol=1
    )
    np.testing.assert_allclose(
        np.take(scores, order), np.take(then["scores"], order_then), atol=0.02
    )


@pytest.mark.parametrize("name", ["model.safetensors", "model.onnx"])
def test_a_model_finds_the_same_heads(name):
    heads = Locator(name)("scene.jpg")
    assert_as_predicted(heads.points, heads.scores)


def test_a_checkpoint_exports_and_predicts_every_field_as_before(mmdpd):
    assert mmdpd("export", "tiny.py", "last.pth", "--out", "new.safetensors").code == 0
    assert mmdpd("predict", "scene.jpg", "--model", "new.safetensors", "--out", "new").code == 0

    now, then = read("new/predictions.jsonl"), read("predictions.jsonl")
    assert_as_predicted(now["points"], now["scores"])
    for field in then.keys() - {"version", "points", "scores"}:
        assert now[field] == then[field]


def test_predictions_are_resumed_and_kept_as_they_are(mmdpd):
    before = Path("predictions.jsonl").read_bytes()
    command = ["predict", "scene.jpg", "--model", "model.safetensors", "--out", "."]
    assert mmdpd(*command, "--resume", "--csv").out == "14\tscene.jpg\n"
    assert Path("predictions.jsonl").read_bytes() == before
    assert len(Path("points.csv").read_text().splitlines()) == 15


def test_a_checkpoint_scores_the_same(mmdpd):
    assert mmdpd("test", "tiny.py", "last.pth", "--out", "new.json").code == 0
    now, then = read("new.json"), read("scores.json")
    assert now.keys() >= then.keys()
    assert now["targets"]["day"].items() >= then["targets"]["day"].items()


@pytest.mark.slow
def test_a_run_resumes_in_its_dpd_phase_with_all_its_state():
    saved = torch.load("last.pth")
    options = {"work_dir": ".", "resume": True, "load_from": "last.pth", "log_level": "WARNING"}
    with running(load_config("tiny.py", {**options, "train_cfg.max_iters": 302})) as runner:
        runner.register_hook(run := Recorder())
        runner.train()

    assert list(run.losses) == [301, 302]
    assert {"loss_momentum", "loss_proxy_dice"} <= run.losses[301].keys()
    torch.testing.assert_close(run.first_optimizer_state, saved["optimizer"]["state"])
    # The locator, the momentum model and the generator, whatever they are called now.
    now, then = (
        sorted(tensor.sum().item() for tensor in state.values())
        for state in (run.states[300], saved["state_dict"])
    )
    assert now == pytest.approx(then, abs=1e-4)


def test_a_sweeps_result_gives_its_table(mmdpd):
    def row(table):
        [line, *_] = [line for line in table.splitlines() if line.startswith("| tiny ")]
        return {cell.strip() for cell in line.split("|")}

    then = row(Path("sweep/tables.md").read_text())
    assert row(mmdpd("sweep", "--tables-only", "--out", "sweep").out) >= then
    path = Path("sweep/runs/tiny/seed_0/result.json")
    result, stored = Result.read(path), read(path)
    assert (result.curve, result.targets) == (stored["curve"], stored["targets"])
