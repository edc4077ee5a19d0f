import json

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from PIL import Image
from probes import Recorder
from runs import TINY, as_flags, tiny_config

from mmdpd import InputError
from mmdpd.config import load_config
from mmdpd.engine.runs import running
from mmdpd.formats.nwpu_text import read_predictions
from mmdpd.models.weights import read_checkpoint


def record(config, *hooks):
    with running(config) as runner:
        for hook in (recorder := Recorder(), *hooks):
            runner.register_hook(hook)
        runner.train()
    return recorder


def part(state, prefix):
    named = {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}
    return torch.cat([v.flatten() for _, v in sorted(named.items()) if v.is_floating_point()])


@pytest.fixture(scope="module")
def work_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("run")


@pytest.fixture(scope="module")
def run(work_dir):
    return record(tiny_config(work_dir))


def test_dpds_terms_start_half_way(run):
    assert [step for step, losses in run.losses.items() if "loss_momentum" in losses] == [4, 5, 6]
    assert {"loss_bce", "loss_proxy_dice", "loss_proxy_l1", "threshold"} <= run.losses[4].keys()


def test_the_momentum_model_starts_as_a_copy_and_moves_by_eq_23(run):
    expected = part(run.states[3], "locator.")
    for step in (4, 5, 6):
        expected = 0.99 * expected + 0.01 * part(run.states[step], "locator.")
        torch.testing.assert_close(
            part(run.states[step], "momentum."), expected, atol=1e-6, rtol=1e-6
        )
    assert not torch.allclose(expected, part(run.states[3], "locator."), atol=1e-5)


def test_the_generator_rests_in_the_erm_phase_and_learns_after_it(tmp_path):
    # No weight decay, which would move the weights without any gradient.
    options = {"optim_wrapper.optimizer.weight_decay": 0}
    # This decoder starts near the thresholds, so that the two binary maps differ.
    options["model.locator.head.decoder.type"] = "DeconvDecoder"
    states = record(tiny_config(tmp_path, **options)).states
    start, switch, end = (part(states[step], "generator.") for step in (0, 3, 6))
    assert torch.equal(start, switch)
    assert (switch != end).float().mean() > 0.9


def test_max_iters_alone_rescales_the_switch_the_schedule_and_validation(tmp_path, run):
    class Validations(Hook):
        steps = ()

        def before_val(self, runner):
            self.steps += (runner.iter,)

    longer = record(tiny_config(tmp_path, **{"train_cfg.max_iters": 12}), seen := Validations())
    assert min(step for step, losses in longer.losses.items() if "loss_momentum" in losses) == 7
    assert seen.steps == (6, 12)
    assert longer.rates[7] == pytest.approx(run.rates[4]) == pytest.approx(run.rates[1] / 2)


def test_training_opens_no_target(tmp_path):
    config = tiny_config(tmp_path)
    config.targets = dict(trap=dict(type="Unbuildable"))
    config.test_dataloader.dataset = config.targets.trap
    assert len(record(config).losses) == 6


class Stop(Hook):
    def __init__(self, after):
        self.after = after

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == self.after:
            raise KeyboardInterrupt


@pytest.mark.parametrize("stops", [[2], [3], [4, 5]], ids=["ERM", "switch", "DPD twice"])
def test_a_stopped_run_resumes_with_all_its_state(tmp_path, run, stops):
    for step in stops:
        with pytest.raises(KeyboardInterrupt):
            record(tiny_config(tmp_path, resume=True), Stop(step))
    saved = read_checkpoint(tmp_path / "last.pth")

    resumed = record(tiny_config(tmp_path, resume=True))

    assert list(resumed.losses) == list(range(step + 1, 7))
    assert resumed.rates == {n: pytest.approx(run.rates[n]) for n in resumed.losses}
    torch.testing.assert_close(resumed.states[step], saved["state_dict"])
    torch.testing.assert_close(resumed.first_optimizer_state, saved["optimizer"]["state"])
    if step > 3:  # It goes on averaging, and doesn't start from a fresh copy.
        before, after = resumed.states[step], resumed.states[step + 1]
        expected = 0.99 * part(before, "momentum.") + 0.01 * part(after, "locator.")
        torch.testing.assert_close(part(after, "momentum."), expected)


def test_a_non_finite_loss_stops_the_run_and_spares_the_checkpoint(tmp_path):
    class Poison(Hook):
        def before_train_iter(self, runner, batch_idx, data_batch=None):
            if runner.iter == 2:
                data_batch["data_samples"]["weight"].fill_(torch.nan)

    with pytest.raises(InputError, match="step 3: NaN"):
        record(tiny_config(tmp_path), Poison())
    assert read_checkpoint(tmp_path / "last.pth")["meta"]["iter"] == 2


def test_a_second_run_in_one_folder_keeps_the_firsts_checkpoints(tmp_path):
    record(tiny_config(tmp_path))
    first = (tmp_path / "best.pth").read_bytes()
    record(tiny_config(tmp_path))
    assert [path.read_bytes() for path in tmp_path.glob("earlier/*/best.pth")] == [first]


@pytest.mark.parametrize("name", ["dpd_shha", "dpd_r18_shha", "heads_r18_shha"])
def test_each_network_trains_on_empty_and_tiny_images_under_a_bare_runner(name, tmp_path):
    for n, size in enumerate([(1, 1), (20, 9), (90, 70)]):
        Image.new("L", size, 90).save(tmp_path / f"{n}.png")
        (tmp_path / f"{n}.csv").write_text("x,y\n5,5\n" if n == 1 else "")
    folder = dict(type="CrowdDataset", data_root=str(tmp_path), split="all")
    options = {
        "work_dir": str(tmp_path / "run"),
        "model.locator.backbone_weights": None,
        "train_cfg": dict(max_iters=4, validations=1),
        "train_dataloader": dict(batch_size=2, dataset=folder),
        "train_dataloader.dataset.pipeline.1.size": 64,
        "val_dataloader.dataset": folder,
        "default_hooks.checkpoint.saves": 1,
    }
    config = load_config(name)
    for key, value in options.items():
        config.merge_from_dict({key: value})
    runner = Runner.from_cfg(config)
    runner.register_hook(recorder := Recorder())

    runner.train()

    assert all(losses["loss"].isfinite() for losses in recorder.losses.values())
    for prefix in ("locator.backbone.", "locator.head.decoder.", "locator.head."):
        assert not torch.equal(part(recorder.states[0], prefix), part(recorder.states[4], prefix))


def test_train_prints_only_the_checkpoint(mmdpd, tmp_path):
    outcome = mmdpd(
        "train", "dpd_demo", "--work-dir", "run", *as_flags({**TINY, "log_level": "INFO"})
    )
    assert (outcome.code, outcome.out) == (0, "run/best.pth\n")
    assert "crowd/f1" in outcome.err


def test_test_scores_what_it_finds_and_names_what_it_does_not(mmdpd, run, work_dir, tmp_path):
    (tmp_path / "mine.py").write_text(
        '_base_ = "mmdpd::dpd/dpd_demo.py"\n'
        'scenes = dict(type="GeneratedCrowdDataset", count=2)\n'
        'targets = dict(_delete_=True, fog=scenes, gone=dict(type="QNRFDataset", data_root="no"))\n'
    )
    outputs = ("--out", "scores.json", "--show-dir", "seen", "--submission-dir", "sent")

    outcome = mmdpd("test", "mine.py", work_dir / "best.pth", *outputs)

    scores = json.loads((tmp_path / "scores.json").read_text())["targets"]
    assert (outcome.code, list(scores)) == (0, ["fog"])
    assert outcome.out.splitlines()[2].startswith("| fog") and "not scored: gone" in outcome.err
    sent = read_predictions(tmp_path / "sent/fog.txt")
    assert sum(map(len, sent.values())) == scores["fog"]["tp"] + scores["fog"]["fp"]
    assert sorted(path.name for path in tmp_path.glob("seen/fog/*")) == ["0.jpg", "1.jpg"]
    named = mmdpd("test", "mine.py", work_dir / "best.pth", "--targets", "gone")
    assert named.code == 1 and "img_0001_ann.mat" in named.err


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("model.type=DDP", "DDP is not in the"),
        ("model.proxy_wieght=1", "unexpected keyword argument 'proxy_wieght'"),
        ("train_dataloader.dataset.split=trian", "has no split 'trian'"),
    ],
)
def test_a_misspelt_setting_gets_a_message(mmdpd, option, message):
    outcome = mmdpd("train", "dpd_demo", *as_flags(TINY), option)
    assert outcome.code == 1 and message in outcome.err.splitlines()[-1]


def test_a_config_in_the_work_dir_is_not_overwritten(mmdpd, tmp_path):
    (path := tmp_path / "mine.py").write_text(text := '_base_ = "mmdpd::dpd/dpd_demo.py"\n')
    assert mmdpd("train", "mine.py", "--work-dir", ".", *as_flags(TINY)).code == 0
    assert path.read_text() == text


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda saved: {**saved, "meta": Trap()}, "could run code"),
        (lambda saved: {**saved, "meta": {"mmdpd_format": 2}}, "newer mmdpd"),
        (lambda saved: {"state_dict": {"locator.x": torch.zeros(1)}}, "don't fit"),
        (lambda saved: {k: v.flatten() for k, v in saved["state_dict"].items()}, "another shape"),
        (lambda saved: {k: v / 0 for k, v in saved["state_dict"].items()}, "NaN"),
        (lambda saved: [], "not a checkpoint"),
    ],
)
def test_a_bad_checkpoint_is_refused_by_name(mmdpd, run, work_dir, tmp_path, change, message):
    torch.save(change(read_checkpoint(work_dir / "best.pth")), "bad.pth")
    outcome = mmdpd("test", "dpd_demo", "bad.pth")
    assert outcome.code == 1 and "bad.pth" in outcome.err and message in outcome.err
    assert not (tmp_path / "sprung").exists()


def test_resuming_runs_no_stored_config(mmdpd, run, work_dir, tmp_path):
    saved = read_checkpoint(work_dir / "last.pth")
    saved["meta"]["config"] = f"open({str(tmp_path / 'sprung')!r}, 'w')"
    torch.save(saved, "last.pth")
    assert mmdpd("train", "dpd_demo", "--work-dir", ".", "--resume", *as_flags(TINY)).code == 0
    assert not (tmp_path / "sprung").exists()
