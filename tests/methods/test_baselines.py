"""Each baseline's defining arithmetic."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.logging import MessageHub
from runs import tiny_config
from torch import nn

from mmdpd.errors import InputError
from mmdpd.methods.baselines.coral import coral_penalty
from mmdpd.methods.baselines.efdm import mix_sorted
from mmdpd.methods.baselines.environments import density_bands
from mmdpd.methods.baselines.irm import irm_penalty
from mmdpd.models.backbones.pooling import SlicedMaxPool
from mmdpd.models.decode_heads.iim_head import Maps
from mmdpd.models.losses.dice import dice_loss
from mmdpd.registry import MODELS


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    np.random.seed(0)


def method(kind, **settings):
    model = tiny_config("unused").model
    parts = {part: model[part] for part in ("locator", "loss", "test_cfg")}
    return MODELS.build(dict(type=kind, _scope_="mmdpd", **parts, **settings))


def batch(count=4):
    images = torch.randint(256, (count, 32, 32, 3), dtype=torch.uint8)
    mask = (torch.rand(count, 1, 32, 32) < 0.1).float()
    return images, dict(mask=mask, weight=torch.ones_like(mask))


class Linear(nn.Module):
    """A head whose logit is the features times fixed weights, summed over the channels."""

    def __init__(self, weights):
        super().__init__()
        self.weights = weights

    def forward(self, features):
        logits = (features * self.weights).sum(1, keepdim=True)
        return Maps(logits, logits.sigmoid(), torch.full_like(logits, 0.5))


@pytest.mark.parametrize("by_channel", [True, False])
def test_rsc_mutes_the_largest_gradients_in_the_crops_that_it_hurts_most(by_channel):
    model = method("RSC", feature_share=0.25, batch_share=0.5)
    weights = torch.tensor([1.0, 4, 2, 3]) / 10
    model.locator.head = Linear(weights.view((1, 4, 1, 1) if by_channel else (1, 1, 1, 4)))
    features = torch.ones(2, 4, 1, 4) * torch.tensor([0.1, 1]).view(2, 1, 1, 1)
    on_heads = dict(mask=torch.ones(2, 1, 1, 4), weight=torch.ones(2, 1, 1, 4))

    kept = model.kept_features(features, on_heads, by_channel)

    assert kept.flatten(1).tolist() == [[True] * 4, [True, False, True, True]]
    assert kept.shape[1] == (4 if by_channel else 1)


def test_rsc_follows_the_gradient_of_the_right_class():
    model = method("RSC", feature_share=0.25, batch_share=1)
    model.locator.head = Linear(torch.tensor([1.0, 4, -2, 3]).view(1, 4, 1, 1))
    background = dict(mask=torch.zeros(1, 1, 1, 1), weight=torch.ones(1, 1, 1, 1))
    kept = model.kept_features(torch.ones(1, 4, 1, 1), background, by_channel=True)
    assert kept.flatten().tolist() == [True, True, False, True]


def test_efdm_mixes_values_of_equal_rank_and_passes_the_contents_gradient_whole():
    content = torch.tensor([3.0, 1, 2]).view(1, 1, 1, 3).requires_grad_()
    style = torch.tensor([20.0, 30, 10]).view(1, 1, 1, 3).requires_grad_()
    mixed = mix_sorted(content, style, torch.tensor(0.25))
    mixed.sum().backward()
    assert mixed.flatten().tolist() == [0.75 + 22.5, 0.25 + 7.5, 0.5 + 15]
    assert content.grad.flatten().tolist() == [1, 1, 1]
    assert style.grad.flatten().tolist() == [0.75] * 3


def test_efdm_acts_on_the_early_stages_of_training_passes_only():
    model, mixed = method("EFDM", probability=1), []
    model._mix = lambda stage, inputs, features: mixed.append(stage)
    images, targets = batch()
    model.loss(images, targets)
    model.locator(images)
    assert mixed == [model.locator.backbone.layer1, model.locator.backbone.layer2]
    with pytest.raises(InputError, match="two or more"):
        model.loss(*batch(1))


def test_environments_are_bands_of_head_count_and_not_of_mask_area():
    mask = torch.zeros(4, 1, 32, 32)
    mask[0, 0] = (torch.cartesian_prod(*[torch.arange(32.0) - 15] * 2).norm(dim=1) < 13).view(
        32, 32
    )
    for crop, count in ((1, 5), (2, 2), (3, 4)):
        mask[crop, 0, 4, 2 : 2 + 3 * count : 3] = 1
    targets = dict(mask=mask, weight=torch.ones_like(mask))
    assert density_bands(targets, 2).tolist() == [[1, 0, 1, 0], [0, 1, 0, 1]]
    with pytest.raises(InputError, match="at least 5"):
        density_bands(targets, 5)


def test_the_irm_penalty_is_the_squared_gradient_of_a_dummy_scale():
    logits, (_, targets) = torch.randn(4, 1, 32, 32), batch()
    targets["weight"][0, :, :9] = 0
    expected = 0
    for crops in ([0, 3], [1, 2]):
        scale, valid = torch.ones((), requires_grad=True), targets["weight"][crops] > 0
        risk = F.binary_cross_entropy_with_logits(
            scale * logits[crops][valid], targets["mask"][crops][valid]
        )
        expected += torch.autograd.grad(risk, scale)[0] ** 2 / 2
    bands = torch.tensor([[1.0, 0, 0, 1], [0, 1, 1, 0]])
    torch.testing.assert_close(irm_penalty(logits, targets, bands), expected)


def test_the_irm_weight_is_one_until_its_start():
    model, data, hub = method("IRM"), batch(), MessageHub.get_instance("irm")
    penalties = []
    for step in (24, 25):
        hub.update_info_dict(dict(iter=step, max_iters=100))
        penalties.append(model.loss(*data)["loss_irm"].item())
    assert penalties[1] == pytest.approx(100 * penalties[0])


def test_the_coral_penalty_compares_means_and_covariances():
    features, weight = torch.randn(3, 5, 4, 4) + 1, torch.ones(3, 1, 16, 16)
    weight[2, :, 8:] = 0
    first = features[:2].permute(1, 0, 2, 3).flatten(1).numpy()
    second = features[2, :, :2].flatten(1).numpy()
    expected = np.mean((first.mean(1) - second.mean(1)) ** 2)
    expected += np.mean((np.cov(first) - np.cov(second)) ** 2)
    bands = torch.tensor([[1.0, 1, 0], [0, 0, 1]])
    assert coral_penalty(features, weight, bands).item() == pytest.approx(expected, rel=1e-4)


class Normaliser:
    std = torch.tensor([50.0, 60, 70])

    def encode(self, images):
        return images / self.std


@pytest.mark.parametrize("kind", ["InputNoise", "FeatureNoise"])
def test_noise_has_its_deviation_after_normalisation(kind):
    zeros = torch.zeros(8, 32, 32, 3)
    noisy = MODELS.build(dict(type=kind, sigma=0.2))(Normaliser(), zeros.byte(), zeros)
    assert noisy.std((0, 1, 2)).tolist() == pytest.approx([0.2] * 3, rel=0.05)


def test_dropout_zeroes_its_share_and_keeps_the_mean():
    dropped = MODELS.build(dict(type="MCDropout", probability=0.25))(None, None, torch.ones(9999))
    assert (dropped == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    assert dropped.mean().item() == pytest.approx(1, abs=0.03)


def test_colour_jitter_changes_each_crops_tones_in_place():
    images = torch.full((2, 8, 8, 3), 100, dtype=torch.uint8)
    images[:, 2, 3] = 200
    seen = MODELS.build(dict(type="InputJitter"))(Normaliser(), images, None).sum(3)
    assert seen.flatten(1).argmax(1).tolist() == [2 * 8 + 3] * 2
    assert not torch.equal(seen[0], seen[1])


def test_a_perturbed_proxy_compares_the_locator_with_itself():
    images, targets = batch()
    losses = []
    for sigma in (0, 30):
        model = method("PerturbedProxy", perturbation=dict(type="FeatureNoise", sigma=sigma))
        second = dict(inputs=images, data_samples=targets)
        losses.append(model.loss(images, targets, second)["loss_proxy_l1"].item())
    assert losses[0] == 0 < losses[1]


def test_a_perturbed_pass_leaves_the_statistics_for_testing_alone():
    model = method("PerturbedProxy", perturbation=dict(type="InputNoise", sigma=1))
    layer = model.locator.neck.top[1]
    model.proxy_maps(batch()[0], None, None)
    assert (layer.running_mean.abs().max(), layer.momentum) == (0, 0.1)


def test_momentum_training_alone_has_no_proxy_terms():
    images, targets = batch()
    losses = method("MomentumTraining").loss(
        images, targets, dict(inputs=images, data_samples=targets)
    )
    assert [name for name in losses if "momentum" in name or "proxy" in name] == ["loss_momentum"]


def test_squared_dice_has_eq_25s_value_and_no_gradient_where_the_maps_agree():
    first, second = torch.tensor([1.0, 1, 0, 0], requires_grad=True), torch.tensor([1.0, 0, 1, 0])
    assert dice_loss(first, second, power=2) == dice_loss(first, second)
    [gradient] = torch.autograd.grad(dice_loss(first, first.detach(), power=2), first)
    assert gradient.tolist() == pytest.approx([0] * 4, abs=1e-7)


@pytest.mark.parametrize("shape", [(3, 2, 1), (2, 2, 0)])
@pytest.mark.parametrize("size", [(2, 2), (6, 10), (7, 4)])
def test_the_sliced_max_pool_equals_pytorchs(shape, size):
    values = torch.randn(2, 5, *size).contiguous(memory_format=torch.channels_last)
    assert torch.equal(SlicedMaxPool(*shape)(values), F.max_pool2d(values, *shape))
