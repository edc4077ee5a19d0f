"""Each baseline's defining arithmetic."""

from copy import deepcopy
from uuid import uuid4

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.logging import MessageHub
from runs import tiny_config
from torch import nn

from mmdpd.errors import InputError
from mmdpd.methods import RSC
from mmdpd.methods.baselines.coral import coral_penalty
from mmdpd.methods.baselines.efdm import mix_sorted
from mmdpd.methods.baselines.environments import density_bands
from mmdpd.methods.baselines.irm import irm_penalty
from mmdpd.methods.method import has_second_phase, starts_as_erm
from mmdpd.models import ERM
from mmdpd.models.backbones.pooling import SlicedMaxPool
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.losses.dice import dice_loss
from mmdpd.models.segmentors.terms import Batch
from mmdpd.models.targets import as_samples
from mmdpd.registry import MODELS


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    np.random.seed(0)


def method(kind, **settings):
    model = tiny_config("unused").model
    parts = {part: model[part] for part in ("locator", "loss", "test_cfg")}
    return MODELS.build(dict(type=kind, _scope_="mmdpd", **parts, **settings))


def at_step(step):
    MessageHub.get_instance(uuid4().hex).update_info_dict(dict(iter=step, max_iters=100))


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


def on_heads(*shape):
    return dict(mask=torch.ones(shape), weight=torch.ones(shape))


def test_rsc_mutes_the_channel_of_largest_gradient_in_the_crops_that_it_hurts_most():
    head = Linear(torch.tensor([0.1, 0.4, 0.2, 0.3]).view(1, 4, 1, 1))
    features = torch.ones(2, 4, 1, 4) * torch.tensor([0.1, 1]).view(2, 1, 1, 1)
    kept = RSC(None, 0.25, (0.5, 0.5)).kept_features(head, features, on_heads(2, 1, 1, 4), True)
    assert kept.flatten(1).tolist() == [[True] * 4, [True, False, True, True]]


def test_rsc_ranks_positions_by_their_features_times_the_pooled_gradient():
    # The gradient is largest at position 0. Pooled, it is 2 and -1, which makes 2, 3, 5 and 4.
    head = Linear(torch.tensor([[5.0, 1, 1, 1], [-1, -1, -1, -1]]).view(1, 2, 1, 4))
    features = torch.tensor([[1.0, 4, 3, 2], [0, 5, 1, 0]]).view(1, 2, 1, 4)
    kept = RSC(None, 0.25, (1, 1)).kept_features(head, features, on_heads(1, 1, 1, 4), False)
    assert kept.flatten().tolist() == [True, True, False, True]


def test_rsc_follows_the_gradient_of_the_right_class():
    head = Linear(torch.tensor([1.0, 4, -2, 3]).view(1, 4, 1, 1))
    background = dict(mask=torch.zeros(1, 1, 1, 1), weight=torch.ones(1, 1, 1, 1))
    kept = RSC(None, 0.25, (1, 1)).kept_features(head, torch.ones(1, 4, 1, 1), background, True)
    assert kept.flatten().tolist() == [True, True, False, True]


@pytest.mark.parametrize(("step", "crops"), [(0, 3), (50, 5), (100, 7)])
def test_rscs_share_of_the_batch_grows(step, crops):
    at_step(step)
    head, features = Linear(torch.rand(1, 3, 1, 1)), torch.rand(10, 3, 1, 1)
    kept = RSC(None).kept_features(head, features, on_heads(10, 1, 1, 1), True)
    assert (~kept).flatten(1).any(1).sum() == crops


def test_efdm_mixes_values_of_equal_rank_and_passes_the_contents_gradient_whole():
    content = torch.tensor([3.0, 1, 2]).view(1, 1, 1, 3).requires_grad_()
    style = torch.tensor([20.0, 30, 10]).view(1, 1, 1, 3).requires_grad_()
    mixed = mix_sorted(content, style, torch.tensor(0.25))
    mixed.sum().backward()
    assert mixed.flatten().tolist() == [0.75 + 22.5, 0.25 + 7.5, 0.5 + 15]
    assert content.grad.flatten().tolist() == [1, 1, 1]
    assert style.grad.flatten().tolist() == [0.75] * 3


def test_efdm_acts_on_the_first_three_stages_of_training_passes_only():
    model, mixed = method("EFDM", probability=1), []
    with pytest.raises(InputError, match="two or more"):
        model.loss(*batch(1))
    model.terms[0]._mix = lambda stage, inputs, features: mixed.append(stage)
    images, targets = batch()
    model.loss(images, targets)
    model.locator(images)
    assert mixed == [model.backbone.layer1, model.backbone.layer2, model.backbone.layer3]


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


def test_irm_raises_its_weight_at_its_start_and_then_divides_the_whole_loss_by_it():
    model, data = method("IRM"), batch()
    at_step(24)
    before = model.loss(*data)
    at_step(25)
    after = model.loss(*data)
    ratios = {name: (after[name] / before[name]).item() for name in after if name != "separation"}
    assert ratios == pytest.approx(
        dict(loss_bce=0.01, loss_dice=0.01, loss_l1=0.01, loss_irm=1, threshold=1)
    )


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


def test_a_perturbed_proxy_adds_only_the_l1_between_the_two_binary_maps():
    model = method("PerturbedProxy", perturbation=dict(type="FeatureNoise", sigma=1), weight=3)
    features = torch.tensor([1.0, 1, -1, -1]).view(1, 1, 1, 4).requires_grad_()
    model.locator.encode_levels = lambda images: (features, ())
    model.locator.head = Linear(1)
    model.perturbation.noise = lambda like: torch.tensor([0.0, -2, 2, 2])
    targets = dict(mask=torch.ones(1, 1, 1, 4), weight=torch.tensor([[[[1.0, 1, 1, 0]]]]))

    losses = model.loss(None, targets)

    terms = {name for name in losses if "loss" in name}
    assert terms == {"loss_bce", "loss_dice", "loss_l1", "loss_perturbed"}
    assert losses["loss_perturbed"].item() == 3 * 2 / 4
    assert not hasattr(model, "momentum")


def test_a_perturbed_pass_leaves_the_statistics_for_testing_alone():
    model = method("PerturbedProxy", perturbation=dict(type="InputNoise", sigma=1))
    plain, data = deepcopy(model.locator), batch()
    plain(data[0])
    model.loss(*data)
    layer = model.neck.top[1]
    assert torch.equal(layer.running_mean, plain.neck.top[1].running_mean)
    assert layer.momentum == 0.1


def test_momentum_training_alone_has_no_proxy_terms():
    losses = method("MomentumTraining").loss(*batch(), second=Batch(*batch()))
    assert [name for name in losses if "momentum" in name or "proxy" in name] == ["loss_momentum"]


def test_methods_combine_in_a_config_over_one_pass():
    terms = {name: dict(type=name) for name in ("RSC", "EFDM", "CORAL", "IRM")}
    model, passes = method("DPD", terms={**terms, "dropped": None}), []
    model.backbone.register_forward_hook(lambda _, inputs, output: passes.append(len(inputs[0])))

    losses = model.loss(*batch(4), second=Batch(*batch(3)))

    assert {"loss_coral", "loss_irm", "loss_momentum", "loss_proxy_dice"} <= losses.keys()
    assert passes == [7]


def test_a_loss_that_would_leave_out_the_terms_is_refused():
    class Own(ERM):
        def loss(self, images, targets):
            return self.supervised_loss(self.locator(images), targets)

    model, (images, targets) = tiny_config("unused").model, batch()
    own = Own(model.locator, model.loss, terms=dict(irm=dict(type="IRM")))
    with pytest.raises(InputError, match="doesn't call ERM's"):
        own(images.permute(0, 3, 1, 2), as_samples(targets), mode="loss")


@pytest.mark.parametrize(
    ("model", "as_erm", "second_phase"),
    [
        (dict(type="ERM"), True, False),
        (dict(type="DPD"), True, True),
        (dict(type="ERM", terms=dict(a=dict(type="DPD"), b=None)), True, True),
        (dict(type="LeCo", terms=dict(a=dict(type="DPD"))), False, True),
        (dict(type="EncoderDecoder"), False, False),
    ],
)
def test_a_configs_phases_follow_from_its_terms(model, as_erm, second_phase):
    assert (starts_as_erm(model), has_second_phase(model)) == (as_erm, second_phase)


def test_two_methods_cannot_share_a_part():
    with pytest.raises(InputError, match="have a `momentum`"):
        method("DPD", terms=dict(also=dict(type="MomentumTraining")))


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
