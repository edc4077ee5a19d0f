import math

import pytest
import torch
from torch import nn

from mmdpd.methods import DPD
from mmdpd.models import ERMLoss, Step
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.decode_heads.threshold import binarize
from mmdpd.models.losses.dice import dice_loss
from mmdpd.models.segmentors.terms import Batch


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


def dpd_terms(maps, proxy_threshold, second=None, averaged=None):
    """DPD's terms, given what each of its networks would say."""
    locator = nn.ModuleDict(dict(head=nn.Identity()))
    term = DPD(locator, dict(type="DPDGeneratorHead", in_channels=1, channels=(1,)))
    second = second or maps_of(row(0.5))
    term.generator, term.momentum = Returns(proxy_threshold), Returns(averaged or second)
    targets, crops = dict(weight=torch.ones_like(maps.logits)), Batch(None, dict(weight=1))
    return term.losses(
        Step(None, None, targets, None, maps, dict(second=crops), dict(second=second))
    )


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


def test_momentum_loss_equals_a_worked_example():
    own, averaged = maps_of(row(0.9, 0.4)), maps_of(row(0.8, 0.6))
    loss = dpd_terms(own, 0.5, own, averaged)["loss_momentum"]
    assert loss.item() == pytest.approx((0.01 + 0.04) / 2 + 1 / 2)


def test_proxy_domain_loss_is_dice_plus_l1_and_reaches_the_thresholds_only():
    maps = maps_of(row(0.9, 0.4, 0.35, 0.1).requires_grad_())  # Binary: 1 0 0 0.
    maps.threshold.requires_grad_()
    proxy_threshold = row(0.3, 0.3, 0.3, 0.3).requires_grad_()  # Binary: 1 1 1 0.

    losses = dpd_terms(maps, proxy_threshold)

    assert losses["loss_proxy_dice"].item() == pytest.approx(1 - (2 * 1 + 1) / (1 + 3 + 1))
    assert losses["loss_proxy_l1"].item() == pytest.approx(2 / 4)
    sum(losses.values()).backward()
    for threshold, sign in ((maps.threshold, 1), (proxy_threshold, -1)):
        where_they_differ, on_background = threshold.grad.flatten()[[1, 3]]
        assert where_they_differ.sign() == sign  # The two approach each other.
        assert on_background == 0
    assert maps.confidence.grad is None


def test_plain_dice_empties_the_map_and_the_proxy_domain_loss_does_not():
    mask = row(*[1] * 50, *[0] * 950)
    weight = torch.ones_like(mask)

    def plain(maps, threshold):
        proxy = binarize(maps.confidence, threshold)
        return dice_loss(maps.binary, proxy) + (maps.binary - proxy).abs().mean()

    def ours(maps, threshold):
        return sum(dpd_terms(maps, threshold).values())

    def head_pixels_after(proxy_loss):
        """As in a network, all pixels share their parameters."""
        bias, own, other = (torch.tensor(v, requires_grad=True) for v in (-2.0, 0.0, 0.1))
        optimizer = torch.optim.Adam([bias, own, other], 0.05)
        for _ in range(100):
            confidence = (bias + 2.5 * mask).sigmoid()
            maps = Maps(confidence.logit(), confidence, (0.2 + 0.5 * own.sigmoid()) * weight)
            supervised = ERMLoss(mse=1, l1=1)(maps, dict(mask=mask, weight=weight))
            optimizer.zero_grad()
            (sum(supervised.values()) + proxy_loss(maps, 0.2 + 0.5 * other.sigmoid())).backward()
            optimizer.step()
        return maps.binary.sum().item()

    assert (head_pixels_after(plain), head_pixels_after(ours)) == (0, 50)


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
