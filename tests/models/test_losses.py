import math

import pytest
import torch
from runs import tiny_config
from torch import nn

from mmdpd.models import ERMLoss
from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.models.decode_heads.threshold import binarize
from mmdpd.models.losses.dice import dice_loss
from mmdpd.registry import MODELS


def row(*values):
    return torch.tensor(values, dtype=torch.float32).view(1, 1, 1, -1)


def maps_of(confidence, threshold=0.5):
    return Maps(confidence.logit(), confidence, torch.full_like(confidence, threshold))


class Returns(nn.Module):
    def __init__(self, value):
        super().__init__()
        self.value = value

    def forward(self, *_):
        return self.value


def dpd(tmp_path, **settings):
    published = dict(proxy_dice_weight=1, dice_moves_thresholds=True, _scope_="mmdpd")
    return MODELS.build({**tiny_config(tmp_path).model, **published, **settings})


def test_erm_terms_equal_a_worked_example():
    targets = dict(mask=row(1, 1, 0, 0), weight=row(1, 1, 1, 0))
    losses = ERMLoss(mse=1, l1=1, bce=1, dice=1)(maps_of(row(0.9, 0.4, 0.6, 0.9)), targets)
    assert {name: value.item() for name, value in losses.items()} == pytest.approx(
        dict(
            loss_mse=(0.01 + 0.36 + 0.36) / 4,
            loss_l1=2 / 4,
            loss_bce=-math.log(0.9 * 0.4 * 0.4) / 4,
            loss_dice=1 - (2 * 1.3 + 1) / (1.9 + 2 + 1),
        )
    )


def test_momentum_loss_equals_a_worked_example(tmp_path):
    model = dpd(tmp_path)
    own, averaged = maps_of(row(0.9, 0.4)), maps_of(row(0.8, 0.6))
    loss = model.momentum_loss(own, averaged, row(1, 1))["loss_momentum"]
    assert loss.item() == pytest.approx((0.01 + 0.04) / 2 + 1 / 2)


@pytest.mark.parametrize("moves", [True, False])
def test_proxy_domain_loss_is_dice_plus_l1_and_reaches_both_thresholds(tmp_path, moves):
    model = dpd(tmp_path, dice_moves_thresholds=moves)
    maps = maps_of(row(0.9, 0.4, 0.35, 0.1).requires_grad_())  # Binary: 1 0 0 0.
    maps.threshold.requires_grad_()
    proxy_threshold = row(0.3, 0.3, 0.3, 0.3).requires_grad_()  # Binary: 1 1 1 0.
    model.generator = Returns(proxy_threshold)

    losses = model.proxy_domain_loss(None, None, maps, row(1, 1, 1, 1))

    assert losses["loss_proxy_dice"].item() == pytest.approx(1 - (2 * 1 + 1) / (1 + 3 + 1))
    assert losses["loss_proxy_l1"].item() == pytest.approx(2 / 4)
    sum(losses.values()).backward()
    for threshold in (maps.threshold, proxy_threshold):
        where_they_differ, on_background = threshold.grad.flatten()[[1, 3]]
        assert where_they_differ != 0
        assert (on_background < 0) == moves
    assert maps.confidence.grad.flatten()[0] < 0 < maps.confidence.grad.flatten()[3]  # It sharpens.


def test_binarisation_passes_its_gradient_straight_through():
    confidence, threshold = row(0.2, 0.5, 0.7).requires_grad_(), row(0.5, 0.5, 0.5).requires_grad_()
    binary = binarize(confidence, threshold)
    binary.backward(row(1, 2, 3))
    assert binary.flatten().tolist() == [0, 1, 1]
    assert confidence.grad.flatten().tolist() == pytest.approx([0.2, 0.4, 0.6])
    assert threshold.grad.flatten().tolist() == [-1, -2, -3]


def test_squared_dice_does_not_drive_a_doubtful_confidence_to_one():
    mask = row(*[1] * 3000, *[0] * 7000)
    guesses = (0.1, 0.3, 0.55, 0.8, 1)
    plain, squared = (
        min(guesses, key=lambda guess: dice_loss(torch.full_like(mask, guess), mask, power=power))
        for power in (1, 2)
    )
    assert (plain, squared) == (1, 0.55)  # √0.3


def test_two_empty_maps_agree():
    assert dice_loss(row(0, 0), row(0, 0)) == 0
