from itertools import islice

import numpy as np
import pytest
from PIL import Image
from torch.utils.data import ConcatDataset

from mmdpd import InputError
from mmdpd.config import load_config
from mmdpd.datasets.benchmarks import SCUTHeadDataset
from mmdpd.datasets.empty import EmptySceneDataset
from mmdpd.datasets.mixing import RatioSampler
from mmdpd.datasets.portraits import BSDSPortraitDataset

SOURCES = ConcatDataset([range(3), range(100)])


def test_every_batch_has_the_stated_mix_and_each_source_is_gone_through_whole():
    drawn = np.array(list(islice(RatioSampler(SOURCES, (3, 1), seed=0), 400)))
    assert ((drawn < 3).reshape(-1, 8).sum(1) == 6).all()
    assert np.bincount(drawn).tolist() == [100] * 3 + [1] * 100


@pytest.mark.parametrize("ratios", [(1,), (1, 0), (1, 1, 1)])
def test_each_source_needs_a_ratio(ratios):
    with pytest.raises(InputError, match="each of its 2 datasets"):
        RatioSampler(SOURCES, ratios)


def test_images_are_chosen_by_patterns_and_portraits_come_with_their_boxes(tmp_path):
    (folder := tmp_path / "data/images/test").mkdir(parents=True)
    for name in ("2018", "2092", "15004"):
        Image.new("RGB", (481, 321)).save(folder / f"{name}.jpg")
    empty = EmptySceneDataset(data_root=str(tmp_path), only=["20*"], without=["2092"])
    assert [path.stem for path in empty.image_paths()] == ["2018"]
    [portrait] = BSDSPortraitDataset(data_root=str(tmp_path))
    assert portrait["data_samples"].img_id == "15004"
    assert portrait["data_samples"].gt_heads.sizes.shape == (1, 2)


def test_the_general_recipe_leaves_out_the_scut_images_that_it_is_scored_on(real_data):
    config = load_config("general")
    sets = [*config.train_dataloader.dataset.datasets, *config.held_out]
    left_out = [each.without for each in sets if each.type == "SCUTHeadDataset"]
    assert left_out == [config.scut_development] * 3
    assert len(SCUTHeadDataset(only=config.scut_development)) == 83
