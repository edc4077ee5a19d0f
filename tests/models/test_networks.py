import numpy as np
import pytest
import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from scenes import texture
from torch import nn

from mmdpd import InputError
from mmdpd.config import load_config
from mmdpd.models import VGGFPN, ThresholdLearner
from mmdpd.models.backbones import pretrained
from mmdpd.models.forward import TorchForward
from mmdpd.registry import MODELS


def build(name):
    return MODELS.build({**load_config(name).model, "_scope_": "mmdpd"})


def millions(module):
    return sum(parameter.numel() for parameter in module.parameters()) / 1e6


def test_the_papers_network_has_its_stated_size():
    model = build("dpd_shha")
    learner = millions(model.locator.head.threshold)
    assert round(millions(model.locator) - learner, 1) == 18.2
    assert round(learner, 1) == round(millions(model.generator), 1) == 2.1


def test_the_threshold_learner_equals_iims_plain_form():
    torch.manual_seed(0)
    learner = ThresholdLearner(4, channels=(8, 8), gain=400)
    features, confidence = torch.randn(2, 4, 40, 56), torch.rand(2, 1, 160, 224)

    x = F.interpolate(features, scale_factor=0.5) * F.interpolate(confidence, scale_factor=0.125)
    x = F.avg_pool2d(learner.convolutions(x), 15, 1, 7)
    z = F.avg_pool2d(learner.projection(x), 15, 1, 7)
    plain = F.interpolate(0.2 + 1 / (2 + torch.exp(-400 * z)), scale_factor=8)

    torch.testing.assert_close(learner(features, confidence), plain, atol=1e-4, rtol=0)


def test_a_saturated_threshold_has_finite_gradients_and_sends_none_to_its_inputs():
    learner = ThresholdLearner(4, channels=(8,))
    features = (1e6 * torch.randn(8, 4, 8, 8)).requires_grad_()
    confidence = torch.ones(8, 1, 32, 32, requires_grad=True)
    threshold = learner(features, confidence)
    threshold.sum().backward()
    assert threshold.min() >= 0.2 and threshold.max() <= 0.7 + 1e-6
    assert all(parameter.grad.isfinite().all() for parameter in learner.parameters())
    assert features.grad is None and confidence.grad is None


@pytest.mark.parametrize("name", ["iim_shha", "heads_r18_shha"])
def test_folding_batch_norms_changes_no_output(name, monkeypatch):
    monkeypatch.setenv("MMDPD_PRECISION", "fp32")
    locator = build(name).locator
    for layer in locator.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.1)
            layer.running_var.uniform_(0.2, 1)
    image, forward = texture((64, 32)), TorchForward(locator)

    plain = locator.eval()(torch.from_numpy(image)[None]).confidence[0, 0].detach()

    np.testing.assert_allclose(forward(image[None])[0].confidence, plain, atol=1e-4)
    assert not any(isinstance(layer, nn.BatchNorm2d) for layer in forward.frozen.modules())


def test_vgg_weights_load_by_timms_names(tmp_path):
    convolutions = [0, 3, 7, 10, 14, 17, 20, 24, 27, 30, 34, 37, 40]
    widths = [3, 64, 64, 128, 128, 256, 256, 256, *[512] * 6]
    weights = {"head.fc.weight": torch.zeros(1)}
    for n, before, after in zip(convolutions, widths, widths[1:], strict=False):
        weights[f"features.{n}.weight"] = torch.full((after, before, 3, 3), float(n))
        weights[f"features.{n}.bias"] = torch.zeros(after)
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"features.{n + 1}.{part}"] = torch.ones(after)
    save_file(weights, tmp_path / "vgg.safetensors")
    backbone = VGGFPN()

    pretrained.load_pretrained(backbone, str(tmp_path / "vgg.safetensors"))

    layers = [layer for layer in backbone.trunk.modules() if isinstance(layer, nn.Conv2d)]
    assert [layer.weight.max().item() for layer in layers] == convolutions


@pytest.mark.parametrize("source", ["other.safetensors", "absent.pth", "someone/refused"])
def test_backbone_weights_that_fail_to_load_name_the_flag(source, tmp_path, monkeypatch):
    def refuse(*_):
        raise ConnectionError

    monkeypatch.setattr(pretrained, "hf_hub_download", refuse)
    monkeypatch.chdir(tmp_path)
    save_file({"weight": torch.zeros(2, 1)}, "other.safetensors")
    with pytest.raises(InputError, match=f"(?s){source}.*--backbone-weights"):
        pretrained.load_pretrained(nn.Linear(1, 1), source)
