"""Our rewritten network and step against the plain ones that `benchmarks/` times them with."""

import numpy as np
import pytest
import torch
from runs import ROOT
from scenes import texture

from mmdpd.config import load_config
from mmdpd.evaluation.scores import Tally
from mmdpd.heads import Heads
from mmdpd.models.forward import TorchForward
from mmdpd.models.segmentors.terms import Batch
from mmdpd.models.targets import as_samples
from mmdpd.registry import MODELS


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setenv("MMDPD_PRECISION", "fp32")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    torch.manual_seed(0)
    return __import__("plain")


def papers_model():
    return MODELS.build({**load_config("dpd_shha").model, "_scope_": "mmdpd"})


@pytest.mark.slow
def test_inference_gives_the_plain_networks_maps(plain):
    locator, image = papers_model().locator, texture((96, 64))
    with torch.no_grad():
        for _ in range(30):  # So that BN has statistics, and the maps depend on the image.
            locator(torch.tensor(image)[None])
        _, *expected = plain.Network().like(locator).eval()(torch.tensor(image)[None])
    [maps] = TorchForward(locator)(image[None])
    assert maps.confidence.std() > 0.01
    np.testing.assert_allclose(maps[:2], torch.cat(expected)[:, 0], atol=1e-4)


def test_a_dpd_step_has_the_plain_steps_loss(plain):
    model, crop = papers_model().train(), torch.tensor(texture((64, 64)))[None]
    model.locator.head.decoder[-1].bias.data += 0.3  # The confidence now straddles the threshold.
    model.momentum.load_state_dict(model.locator.state_dict())
    trainer = plain.Trainer(plain.Network().like(model.locator))
    weights = model.generator.state_dict().values()
    trainer.generator.load_state_dict(
        dict(zip(trainer.generator.state_dict(), weights, strict=True))
    )
    mask = (torch.rand(1, 1, 64, 64) < 0.2).float()
    targets = dict(mask=mask, weight=torch.ones_like(mask))

    # Ours normalises both crops as one batch, so the two forms are equal when the crops are.
    losses = model.loss(crop, targets, second=Batch(crop, targets))

    assert all(value > 0 for name, value in losses.items() if "loss" in name)
    total = sum(value for name, value in losses.items() if "loss" in name)
    assert total.item() == pytest.approx(trainer.step(crop, mask, crop), abs=2e-3)


@pytest.mark.slow
def test_an_avx2_cpu_trains_large_maps_channels_first_to_the_same_gradients(plain, monkeypatch):
    monkeypatch.setattr("mmdpd.models.layout._LARGE", 2**16)
    model, crop = papers_model().double().train(), torch.tensor(texture((64, 64)))[None]
    mask = (torch.rand(1, 1, 64, 64) < 0.2).float()
    samples = as_samples(dict(mask=mask, weight=torch.ones_like(mask)))
    is_channels_first, gradients = [], []
    model.locator.backbone.trunk.features[3].register_forward_hook(
        lambda layer, inputs, output: is_channels_first.append(output.is_contiguous())
    )

    for capability in ("AVX512", "AVX2"):
        monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda name=capability: name)
        model.zero_grad()
        losses = model(crop.permute(0, 3, 1, 2), samples, mode="loss")
        model.parse_losses(losses)[0].backward()
        gradients.append([weight.grad for weight in model.locator.parameters()])

    assert is_channels_first == [False, True]
    torch.testing.assert_close(*gradients, check_stride=True)


def test_sparse_matching_has_the_dense_matrixs_hits(plain):
    predicted, true = np.random.default_rng(0).uniform(0, 100, (2, 200, 2))
    expected = __import__("plain_scoring").true_positives(predicted, true, np.full(200, 6))
    assert 100 < Tally.of(Heads(predicted), Heads(true), 6).found == expected
