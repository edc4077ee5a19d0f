"""What researchers get wrong on the command line."""

import pytest
from runs import TINY, as_flags, shell, tiny_config

from mmdpd import InputError
from mmdpd.engine.resuming import KEY, binding_settings, check_resumable


def resume(tmp_path, options):
    meta = {KEY: binding_settings(tiny_config(tmp_path))}
    return check_resumable(tiny_config(tmp_path, **options), meta, "last.pth")


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("train_dataloader.dataset.count", 5),
        ("train_dataloader.dataset.pipeline.1.size", 96),
        ("optim_wrapper.optimizer.lr", 0.5),
        ("default_hooks.momentum.start", 0.9),
        ("model.proxy_dice_weight", 3),
    ],
)
def test_resuming_names_a_setting_that_has_changed(tmp_path, key, value):
    with pytest.raises(InputError, match=f"last.pth: .*{key} was .*, and is {value}"):
        resume(tmp_path, {key: value})


@pytest.mark.slow
def test_a_run_goes_on_longer_but_not_on_other_data(mmdpd):
    def train(options):
        return mmdpd("train", "dpd_demo", "--resume", *as_flags(TINY | options))

    first = train({"log_level": "INFO", "train_cfg.max_iters": 2})
    assert "Steps 1 to 2, on 4 images" in first.err and "loss_l1" in first.err
    assert "count was 4, and is 5" in train({"train_dataloader.dataset.count": 5}).err
    free = {"train_dataloader.batch_size": 2, "model.test_cfg.min_score": 0.1, "log_level": "INFO"}
    assert "Steps 3 to 6" in train(free).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train", "dpd_dmeo"], "Did you mean dpd_demo"),
        (["test", "best.pth", "dpd_demo"], "Give the config first"),
        (["export", "dpd_demo", ".", "--out", "m.safetensors"], "is a folder"),
        (["train", "dpd_demo", *as_flags({"default_hooks.momentum.start": 300})], "start is 300"),
        (["train", "dpd_demo", *as_flags({"train_cfg.max_iters": "4k"})], "max_iters is 4k"),
    ],
)
def test_a_mistake_gets_its_remedy(mmdpd, arguments, message):
    outcome = mmdpd(*arguments)
    assert outcome.code == 1 and message in outcome.err


def test_a_forgotten_number_of_processes_is_named():
    done = shell("tools/dist_train.sh", "dpd_demo", "--work-dir", "x")
    assert done.returncode == 2 and "'--work-dir' is no number of processes" in done.stderr


@pytest.mark.slow
def test_the_cause_of_a_failure_is_not_buried_by_torchrun():
    done = shell("tools/dist_train.sh", "dpd_dmeo", 1)
    assert done.returncode == 1 and "Did you mean" in done.stderr
    assert "Traceback" not in done.stderr
