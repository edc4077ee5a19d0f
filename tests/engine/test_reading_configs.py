from pathlib import Path

import pytest
from mmengine import Config, load

from mmdpd import InputError
from mmdpd.config import CONFIGS, load_config, unscoped
from mmdpd.engine.testing import find_targets, known_targets

DEMO = '_base_ = "mmdpd::dpd/dpd_demo.py"\n'


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def written(text, options=None, base=None, name="mine.py"):
        Path(name).write_text(text)
        return load_config(name, options, base)

    return written


def test_a_shipped_base_gives_the_same_settings_by_either_name(mine):
    shipped = Config.fromfile(CONFIGS / "dpd/dpd_demo.py").to_dict()
    assert mine(DEMO).model == {**shipped["model"], "_scope_": "mmdpd"}
    assert unscoped(Config.fromfile("mine.py").to_dict()) == unscoped(shipped)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("train_datalaoder = dict(batch_size=2)", "train_dataloader"),
        ('load_form = "a.pth"  # Not load_from.', "load_from"),
        ("custom_hook = []", "custom_hooks"),
        ("Model = dict()", "model"),
        ("max_iters = 5", "train_cfg.max_iters"),
        ("batch_size = 2", "train_dataloader.batch_size"),
    ],
)
def test_a_misspelt_or_misplaced_setting_is_refused(mine, line, meant):
    with pytest.raises(
        InputError, match=rf"mine.py: .* {line.split()[0]}\. Did you mean {meant}\?"
    ):
        mine(DEMO + line)
    with pytest.raises(InputError, match=meant):
        mine('_base_ = "mine.py"', name="child.py")
    with pytest.raises(InputError, match=meant):
        mine(DEMO, {f"{line.split()[0]}": 1})


def test_variables_are_free_and_a_resolved_config_opens_again(mine):
    config = mine(DEMO + "max_iters = 5\nnote = 1\ntrain_cfg = dict(max_iters=max_iters)")
    assert config.train_cfg.max_iters == 5
    assert mine(config.pretty_text).to_dict() == config.to_dict()


def test_a_base_reaches_through_a_users_own_files(mine):
    mine('_base_ = ["mmdpd::baselines/erm.py"]\ntrain_cfg = dict(max_iters=7000)', name="a.py")
    text = '_base_ = "a.py"\nload_from = _base_.model.locator.backbone.type'
    config = mine(text, base="iim_shha")
    assert (config.load_from, config.train_cfg.max_iters) == ("VGGFPN", 7000)
    assert (config.filename, config.work_dir) == ("mine.py", "work_dirs/mine_on_iim_shha")
    assert mine(text).load_from == "ResNet"
    assert load_config("erm", base="study").train_cfg.max_iters == 1200


def test_a_base_is_refused_where_it_would_have_no_effect():
    with pytest.raises(InputError, match="--base is for the configs in baselines"):
        load_config("dpd_demo", base="iim_shha")
    with pytest.raises(InputError, match="has a method of its own"):
        load_config("erm", base="dpd_shha")


def test_a_users_test_dataloader_is_what_is_tested(mine):
    own = "test_dataloader = dict(dataset=dict(count=3))\n"
    for config in (mine(DEMO + own), mine(DEMO, {"test_dataloader.dataset.count": 3})):
        assert {name: len(data) for name, data in find_targets(config, None).items()} == {"test": 3}
        assert "day" in known_targets(config)
    assert "test" not in mine(DEMO, {"targets.night.count": 3}).targets
    both = mine(DEMO + own + "targets = dict(_delete_=True, day=_base_.targets.day)")
    assert list(both.targets) == list(mine(both.pretty_text).targets) == ["day", "test"]


def test_an_optional_target_is_overridden_as_any_other():
    config = load_config("erm", {"targets.mall_train.indices": 1})
    assert known_targets(config)["mall_train"].items() >= dict(split="trainval", indices=1).items()
    with pytest.raises(InputError, match="mal has no dataset"):
        find_targets(load_config("erm", {"targets.mal.indices": 1}), None)


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("dpd/*.py")), ids=lambda path: path.stem)
def test_the_generator_learns_at_a_tenth_of_the_learners_rate_or_less(path):
    rates = load_config(str(path)).optim_wrapper.paramwise_cfg.custom_keys
    assert 0 < rates.generator.lr_mult <= 0.1001 * rates.threshold.lr_mult


def test_the_model_index_names_configs_that_exist_and_each_folder_has_a_readme():
    root = CONFIGS.parent
    metafiles = [load(root / name) for name in load(root / "model-index.yml")["Import"]]
    listed = [model["Config"] for metafile in metafiles for model in metafile["Models"]]
    assert len(listed) >= 10 and all((root / name).is_file() for name in listed)
    assert [path for path in CONFIGS.glob("[!_]*/") if not (path / "README.md").exists()] == []


def test_the_printed_config_is_the_resolved_one(mmdpd):
    printed = mmdpd("config", "dpd_l1_only", "--base", "study", "--cfg-options", "log_level=DEBUG")
    Path("printed.py").write_text(printed.out)
    expected = load_config("dpd_l1_only", {"log_level": "DEBUG"}, "study")
    assert load_config("printed.py").to_dict() == expected.to_dict()
