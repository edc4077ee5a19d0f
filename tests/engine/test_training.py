import errno
import json
import logging
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from PIL import Image
from probes import Recorder, Stop, Trap, record
from runs import TINY, as_flags, tiny_config

from mmdpd import InputError, Locator
from mmdpd.config import load_config
from mmdpd.datasets.generated import GeneratedCrowdDataset
from mmdpd.engine.runs import running, train
from mmdpd.formats.nwpu_text import read_predictions
from mmdpd.models.weights import read_checkpoint

STORED = Path(__file__).parents[1] / "stored/0.3.0"


def part(state, prefix):
    named = {k.removeprefix(prefix): v for k, v in state.items() if k.startswith(prefix)}
    return torch.cat([v.flatten() for _, v in sorted(named.items()) if v.is_floating_point()])


@pytest.fixture(scope="module")
def work_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("run")


@pytest.fixture(scope="module")
def run(work_dir):
    return record(tiny_config(work_dir))


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_generator_rests_in_the_erm_phase_and_learns_after_it(tmp_path):
    # No weight decay, which would move the weights without any gradient.
    options = {"optim_wrapper.optimizer.weight_decay": 0}
    # A confidence that stays near 0.5, and a generator that differs from the learner about it.
    options |= {"model.locator.head.decoder.type": "DeconvDecoder", "model.generator.gain": 300}
    options["optim_wrapper.optimizer.lr"] = 1e-4
    states = record(tiny_config(tmp_path, **options)).states
    start, switch, end = (part(states[step], "generator.") for step in (0, 3, 6))
    assert torch.equal(start, switch)
    assert (switch != end).float().mean() > 0.9


@pytest.mark.slow
def test_max_iters_alone_rescales_the_switch_the_schedule_and_validation(tmp_path, run):
    class Validations(Hook):
        steps = ()

        def before_val(self, runner):
            self.steps += (runner.iter,)

    longer = record(tiny_config(tmp_path, **{"train_cfg.max_iters": 12}), seen := Validations())
    assert min(step for step, losses in longer.losses.items() if "loss_momentum" in losses) == 7
    assert seen.steps == (6, 12)
    assert longer.rates[7] == pytest.approx(run.rates[4]) == pytest.approx(run.rates[1] / 2)


@pytest.mark.slow
def test_the_best_checkpoint_of_a_dpd_run_is_its_best_after_the_switch(tmp_path):
    class Scores(Hook):
        def after_val_epoch(self, runner, metrics=None):
            metrics["crowd/f1"] = {2: 90, 4: 60, 6: 50}[runner.iter]

    record(tiny_config(tmp_path, **{"train_cfg.validations": 3}), Scores())
    assert read_checkpoint(tmp_path / "best.pth")["meta"]["iter"] == 4


@pytest.mark.parametrize(("options", "scale"), [([], 2), (["model.test_cfg.scale=3"], 3)])
def test_an_exported_model_enlarges_images_as_its_training_set_did(mmdpd, options, scale):
    flags = [*as_flags({"train_dataloader.dataset.scale": 2}), *options]
    mmdpd("export", STORED / "tiny.py", STORED / "last.pth", "--out", "m.safetensors", *flags)
    assert Locator("m.safetensors").pipeline.scale == scale


@pytest.mark.slow
def test_training_opens_no_target(tmp_path):
    config = tiny_config(tmp_path)
    config.targets = dict(trap=dict(type="Unbuildable"))
    config.test_dataloader.dataset = config.targets.trap
    assert len(record(config).losses) == 6


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_non_finite_loss_stops_the_run_and_spares_the_checkpoint(tmp_path):
    class Poison(Hook):
        def before_train_iter(self, runner, batch_idx, data_batch=None):
            if runner.iter == 2:
                data_batch["data_samples"][0].gt_maps.weight.fill_(torch.nan)

    with pytest.raises(InputError, match="step 3: NaN"):
        record(tiny_config(tmp_path), Poison())
    assert read_checkpoint(tmp_path / "last.pth")["meta"]["iter"] == 2


@pytest.mark.slow
def test_a_run_whose_heads_vanish_stops_before_it_saves(tmp_path):
    class Blind(Hook):
        def before_train_iter(self, runner, batch_idx, data_batch=None):
            if runner.iter == 315:
                runner.model.locator.head.decoder[0].bias.data -= 1000

    options = {"work_dir": str(tmp_path), "resume": True, "load_from": str(STORED / "last.pth")}
    options |= {"train_cfg.max_iters": 330, "default_hooks.checkpoint.saves": 22}
    with pytest.raises(InputError, match=r"step 32\d: the heads have vanished"):
        record(load_config(str(STORED / "tiny.py"), options), Blind())
    assert read_checkpoint(tmp_path / "last.pth")["meta"]["iter"] == 315


def test_a_second_run_at_the_same_time_is_refused_and_moves_nothing(tmp_path):
    (tmp_path / "last.pth").touch()
    with running(tiny_config(tmp_path)), pytest.raises(InputError, match="another run is using"):
        train(tiny_config(tmp_path))
    assert (tmp_path / "last.pth").exists()


def test_a_run_closes_its_log_file_however_it_ends(tmp_path):
    with pytest.raises(KeyboardInterrupt), running(tiny_config(tmp_path)) as runner:
        [file] = [h for h in runner.logger.handlers if isinstance(h, logging.FileHandler)]
        stream = file.stream
        raise KeyboardInterrupt
    runner.logger.warning("mmengine goes on logging here.")
    assert stream.closed and file.stream is None


@pytest.mark.slow
def test_ctrl_c_cannot_land_in_the_formatter_that_calls_it_a_syntax_error(tmp_path, monkeypatch):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("yapf.yapflib.yapf_api.FormatCode", interrupted)
    train(tiny_config(tmp_path, **{"train_cfg.max_iters": 1}))
    assert load_config(str(tmp_path / "dpd_demo.py")).train_cfg.max_iters == 1


@pytest.mark.slow
@pytest.mark.parametrize("file", ["checkpoint", "log"])
def test_a_full_disk_is_named_and_costs_no_checkpoint(tmp_path, monkeypatch, capsys, file):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    class Fill(Hook):
        def before_train_iter(self, runner, batch_idx, data_batch=None):
            if runner.iter == 2 and file == "log":
                runner.logger.handlers[1].flush = full
                runner.logger.warning("A line.")
            elif runner.iter == 2:
                monkeypatch.setattr("mmengine.fileio.LocalBackend.put", full)

    with pytest.raises(InputError, match=f"{tmp_path}.*: the disk is full"):
        record(tiny_config(tmp_path), Fill())
    assert read_checkpoint(tmp_path / "last.pth")["meta"]["iter"] == 2
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.slow
def test_a_second_run_in_one_folder_keeps_the_firsts_checkpoints(tmp_path):
    record(tiny_config(tmp_path))
    first = (tmp_path / "best.pth").read_bytes()
    record(tiny_config(tmp_path))
    assert [path.read_bytes() for path in tmp_path.glob("earlier/*/best.pth")] == [first]


@pytest.mark.slow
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


@pytest.mark.slow
def test_train_prints_only_the_checkpoint(mmdpd, tmp_path):
    outcome = mmdpd(
        "train", "dpd_demo", "--work-dir", "run", *as_flags({**TINY, "log_level": "INFO"})
    )
    assert (outcome.code, outcome.out) == (0, "run/best.pth\n")
    assert "crowd/f1" in outcome.err and len(outcome.err.splitlines()) < 15
    assert "System environment" in next(tmp_path.glob("run/*/*.log")).read_text()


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


@pytest.mark.slow
def test_tta_scores_as_the_mirror_averaged_locator_does(mmdpd):
    command = ["test", STORED / "tiny.py", STORED / "last.pth", "--work-dir", "."]
    command += as_flags({"targets.day.camera": "fog"})
    locator = Locator(STORED / "model.safetensors")
    scene = GeneratedCrowdDataset("fog", 1)[0]["inputs"]

    counts = []
    for flags in ([], ["--tta"]):
        assert mmdpd(*command, *flags, "--submission-dir", "sent").code == 0
        [heads] = read_predictions(Path("sent/day.txt")).values()
        counts.append(len(heads))
        locator.pipeline = replace(locator.pipeline, mirror=bool(flags))
        assert len(heads) == pytest.approx(len(locator(scene)), abs=1)
    assert counts[0] != counts[1]


@pytest.mark.slow
def test_a_config_in_the_work_dir_is_not_overwritten(mmdpd, tmp_path):
    (path := tmp_path / "mine.py").write_text(text := '_base_ = "mmdpd::dpd/dpd_demo.py"\n')
    assert mmdpd("train", "mine.py", "--work-dir", ".", *as_flags(TINY)).code == 0
    assert path.read_text() == text


@pytest.mark.slow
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
