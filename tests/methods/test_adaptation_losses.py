import math

import numpy as np
import pytest
import torch
from mmengine.logging import MessageHub

from mmdpd.methods import BNM, CDAN, MCC, LeCoLoss
from mmdpd.methods.adaptation.leco import least_confused, leco_loss
from mmdpd.methods.adaptation.responses import Responses


def logits_of(*head_probabilities):
    heads = torch.tensor(head_probabilities)
    return torch.stack([1 - heads, heads], 1).log()


def responses(logits):
    return Responses(logits, torch.zeros(len(logits), 1))


def at_step(step):
    MessageHub.get_instance("leco").update_info_dict(dict(iter=step, max_iters=100))


def test_leco_equals_a_worked_example():
    # The confusions at temperature 2.5 are 0.237, 0.414, 0.497 and 0.360, with a mean of 0.377.
    weak, strong = logits_of(0.99, 0.9, 0.6, 0.05), logits_of(0.79, 0.2, 0.1, 0.35)
    assert least_confused(weak).tolist() == [True, False, False, True]
    assert leco_loss(weak, strong).item() == pytest.approx(0.2**2 + 0.3**2)


def test_the_gate_passes_no_gradient_and_both_views_learn():
    weak = logits_of(0.99, 0.9, 0.6, 0.05).requires_grad_()
    strong = logits_of(0.79, 0.2, 0.1, 0.35).requires_grad_()
    leco_loss(weak, strong).backward()
    # With the gate held fixed, a kept sample's gradient is 2·gap·p·(1 − p).
    expected = [2 * 0.2 * 0.99 * 0.01, 0, 0, -2 * 0.3 * 0.05 * 0.95]
    assert weak.grad[:, 1].tolist() == pytest.approx(expected, abs=1e-6)
    assert (strong.grad[:, 1] != 0).tolist() == [True, False, False, True]


def test_a_gate_for_each_class_keeps_heads_among_easy_background():
    pixels = logits_of(0.001, 0.001, 0.001, 0.01, 0.9, 0.7)
    assert least_confused(pixels).tolist() == [True] * 4 + [False] * 2
    assert least_confused(pixels, per_class=True).tolist() == [True] * 3 + [False, True, False]


def test_with_a_nominal_batch_the_losses_do_not_depend_on_the_crops_size():
    loss = LeCoLoss(3, dict(type="BNM", batch=36), per_class=True, batch=36)
    weak, strong = logits_of(0.99, 0.9, 0.3, 0.05), logits_of(0.79, 0.2, 0.1, 0.35)
    small, large = (loss(None, responses(weak.repeat(n, 1)), strong.repeat(n, 1)) for n in (1, 50))
    torch.testing.assert_close(small, large)
    assert small["loss_leco"].item() == pytest.approx(3 * 36 / 4 * 0.13)


def test_leco_starts_after_its_warm_up():
    started = []
    for step in (0, 24, 25):
        at_step(step)
        started.append(LeCoLoss(3, warmup=0.25).needs_strong_view)
    assert started == [False, False, True]
    assert not LeCoLoss(0).needs_strong_view


def test_mcc_equals_its_papers_equations():
    logits = 3 * torch.randn(7, 4, generator=torch.Generator().manual_seed(0))
    y = (logits / 2.5).softmax(1).numpy()
    certainty = 1 + np.exp((y * np.log(y)).sum(1))
    confusion = y.T @ np.diag(7 * certainty / certainty.sum()) @ y
    confusion /= confusion.sum(1, keepdims=True)
    expected = (confusion.sum() - np.trace(confusion)) / 4
    assert MCC()(None, responses(logits)).item() == pytest.approx(expected, rel=1e-5)


def test_bnm_prefers_sure_and_diverse_predictions():
    diverse, collapsed, unsure = (
        BNM()(None, responses(logits_of(*heads))).item()
        for heads in ((1.0, 1, 0, 0), (1.0, 1, 1, 1), (0.5,) * 4)
    )
    assert (diverse, collapsed, unsure) == pytest.approx((-(8**0.5) / 2, -2 / 2, -(2**0.5) / 2))


def test_cdan_discriminates_on_the_outer_product_and_reverses_the_features_gradient():
    cdan = CDAN(channels=2, classes=2)
    cdan.discriminator.forward = lambda joint: joint @ torch.tensor([[1.0], [2], [3], [4]])
    features = torch.tensor([[1.0, -1]], requires_grad=True)
    logits = logits_of(0.25).requires_grad_()
    at_step(10)

    loss = cdan(Responses(logits, features), Responses(logits, torch.zeros(1, 2)))
    loss.backward()

    score = 0.75 + 0.5 - 2.25 - 1
    assert loss.item() == pytest.approx((math.log1p(math.exp(-score)) + math.log(2)) / 2)
    reversal, slope = 2 / (1 + math.exp(-1)) - 1, -0.5 / (1 + math.exp(score))
    assert features.grad[0].tolist() == pytest.approx([-reversal * slope * w for w in (1.25, 3.25)])
    assert logits.grad is None


def test_bnm_is_minus_the_mean_singular_value_with_fewer_samples_than_classes():
    assert BNM()(None, responses(torch.eye(3, 5).log())).item() == pytest.approx(-1)


def test_cdan_weights_each_domains_samples_by_their_certainty():
    cdan = CDAN(channels=1, classes=2)
    cdan.discriminator.forward = lambda joint: joint.sum(1, keepdim=True)
    # Entropies of 0 and log 2 give the weights 2 and 1.5.
    source = Responses(logits_of(1.0, 0.5), torch.tensor([[3.0], [-1]]))
    on_source = (2 * math.log1p(math.exp(-3)) + 1.5 * math.log1p(math.e)) / 3.5
    loss = cdan(source, responses(logits_of(0.9)))
    assert loss.item() == pytest.approx((on_source + math.log(2)) / 2)


def test_cdan_projects_the_product_when_the_classes_are_many():
    cdan, both = (
        CDAN(channels=256, classes=345),
        Responses(torch.randn(3, 345), torch.randn(3, 256)),
    )
    assert cdan.discriminator[0].in_features == 1024
    assert cdan(both, both).isfinite()
