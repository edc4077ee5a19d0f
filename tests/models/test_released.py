"""IIM's released weights: here, random ones with their names and shapes."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from runs import as_flags

from mmdpd import InputError
from mmdpd.config import load_config
from mmdpd.models.weights import read_checkpoint
from mmdpd.runtime.model_file import ModelFile

NO_START = {"model.locator.backbone_weights": None}
SHHB = {"model.locator.released_for": "shhb"}


def convolution(name, outputs, inputs, side, bias=False):
    kernel = torch.randn(outputs, inputs, side, side) / (inputs * side**2) ** 0.5
    return {f"{name}.weight": kernel} | ({f"{name}.bias": torch.randn(outputs)} if bias else {})


def norm(name, width):
    parts = ("weight", "bias", "running_mean", "running_var")
    counter = {f"{name}.num_batches_tracked": torch.tensor(1)}
    return {f"{name}.{part}": torch.rand(width) + 0.5 for part in parts} | counter


def vgg():
    weights, width = {}, 3
    places = {1: (0, 3, 7, 10, 14, 17, 20), 2: (1, 4, 7), 3: (1, 4, 7)}
    widths = iter([64] * 2 + [128] * 2 + [256] * 3 + [512] * 6)
    for stage, indices in places.items():
        for index in indices:
            weights |= convolution(f"layer{stage}.{index}", wider := next(widths), width, 3, True)
            weights |= norm(f"layer{stage}.{index + 1}", width := wider)
    for level, width in enumerate((256, 512, 512)):
        for part, inputs, side in (("lateral_convs", width, 1), ("fpn_convs", 256, 3)):
            weights |= convolution(f"neck.{part}.{level}.conv", 256, inputs, side)
            weights |= norm(f"neck.{part}.{level}.bn", 256)
    return weights


def hrnet():
    weights = {**convolution("conv1", 64, 3, 3), **norm("bn1", 64)}
    weights |= {**convolution("conv2", 64, 64, 3), **norm("bn2", 64)}

    def pair(name, outputs, inputs, side):
        weights.update(convolution(f"{name}.0", outputs, inputs, side) | norm(f"{name}.1", outputs))

    def block(name, *layers):
        for n, layer in enumerate(layers, 1):
            weights.update(convolution(f"{name}.conv{n}", *layer) | norm(f"{name}.bn{n}", layer[0]))

    for n in range(4):
        block(f"layer1.{n}", (64, 256 if n else 64, 1), (64, 64, 3), (256, 64, 1))
    pair("layer1.0.downsample", 256, 64, 1)
    pair("transition1.0", 48, 256, 3)
    for stage, modules, before in ((2, 1, 256), (3, 4, 96), (4, 3, 192)):
        widths = (48, 96, 192, 384)[:stage]
        pair(f"transition{stage - 1}.{stage - 1}.0", widths[-1], before, 3)
        for module, to, n in np.ndindex(modules, stage, 4):
            block(f"stage{stage}.{module}.branches.{to}.{n}", *[(widths[to], widths[to], 3)] * 2)
        for module, to, source in np.ndindex(modules, stage, stage):
            name = f"stage{stage}.{module}.fuse_layers.{to}.{source}"
            if source > to:
                pair(name, widths[to], widths[source], 1)
            for step in range(to - source):
                outputs = widths[to if step == to - source - 1 else source]
                pair(f"{name}.{step}", outputs, widths[source], 3)
    return weights


def released(backbone, decoder, width, wrapper="module."):
    torch.manual_seed(0)
    extractor = backbone() | convolution(f"{decoder}.0", width, width, 1, True)
    extractor |= norm(f"{decoder}.1", width)
    for index, inputs, outputs in ((3, width, 64), (5, 64, 1)):
        extractor |= convolution(f"{decoder}.{index}", inputs, outputs, 4)
        extractor[f"{decoder}.{index}.bias"] = torch.randn(outputs)
    binar = dict(weight=torch.ones(1), bias=torch.zeros(1))
    for index, inputs, outputs in ((0, width, 256), (2, 256, 128), (4, 128, 64)):
        binar |= convolution(f"Threshold_Module.{index}", outputs, inputs, 3)
        binar[f"Threshold_Module.{index + 1}.weight"] = torch.rand(1)
    binar |= convolution("Threshold_Module.7", 1, 64, 1)
    parts = dict(Extractor=extractor, Binar=binar)
    return {f"{part}.{wrapper}{k}": v for part, each in parts.items() for k, v in each.items()}


@pytest.fixture(scope="module")
def vgg_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("released") / "vgg.pth"
    torch.save(released(vgg, "de_pred", 768), path)
    return path


@pytest.mark.slow
def test_vgg_loads_in_order_with_its_datasets_colours_and_its_bias(vgg_file):
    theirs = {name.split(".", 2)[2]: value for name, value in torch.load(vgg_file).items()}
    locator = ModelFile.from_run(load_config("iim_shha", SHHB), vgg_file).build().eval()

    assert (locator.mean / 255).tolist() == pytest.approx([0.452017, 0.44725, 0.431982], abs=1e-6)
    assert (locator.std / 255).tolist() == pytest.approx([0.23242, 0.224926, 0.22184], abs=1e-6)
    assert torch.equal(locator.backbone.trunk.features[37].weight, theirs["layer3.4.weight"])
    assert torch.equal(locator.backbone.fpn.outputs[1][1].bias, theirs["neck.fpn_convs.1.bn.bias"])
    features = torch.randn(1, 768, 2, 2)
    parts = ("running_mean", "running_var", "weight", "bias")
    expected = F.batch_norm(
        F.conv2d(features, theirs["de_pred.0.weight"], theirs["de_pred.0.bias"]),
        *(theirs[f"de_pred.1.{part}"] for part in parts),
    )
    torch.testing.assert_close(locator.head.decoder[0](features), expected.relu())


@pytest.mark.slow
def test_hrnet_loads_as_saved_on_one_gpu(tmp_path):
    theirs = released(hrnet, "last_layer", 720, wrapper="")
    torch.save(theirs, tmp_path / "hr.pth")
    locator = ModelFile.from_run(load_config("iim_hrnet_shha", SHHB), tmp_path / "hr.pth").build()
    assert torch.equal(locator.head.decoder[3].weight, theirs["Extractor.last_layer.5.weight"])
    assert locator.eval()(torch.zeros(1, 32, 64, 3)).confidence.shape == (1, 1, 32, 64)


@pytest.mark.slow
def test_test_and_export_take_them_and_never_with_other_colours(vgg_file, mmdpd):
    scenes = {"targets.day.type": "GeneratedCrowdDataset", "targets.day.count": 1}
    plain = NO_START | scenes | {"model.test_cfg.scale": 0.1}

    def score(weights, options):
        flags = ["--targets", "day", "--out", "scores.json", *as_flags(options)]
        return mmdpd("test", "iim_shha", weights, *flags)

    exported = mmdpd("export", "iim_shha", vgg_file, "--out", "m.safetensors", *as_flags(SHHB))
    assert exported.code == 0, exported.err
    assert ModelFile.read("m.safetensors").build().mean[0] == pytest.approx(0.452017 * 255, 1e-5)
    assert score(vgg_file, plain | SHHB).code == 0
    assert json.loads(Path("scores.json").read_text())["targets"]["day"]["images"] == 1
    assert "model.locator.released_for=NAME" in score(vgg_file, plain).err
    assert "unexpected, such as locator.mean" in score("m.safetensors", plain).err


@pytest.mark.parametrize(
    ("config", "dataset", "message"),
    [
        ("iim_shha", None, "one of shha, shhb"),
        ("iim_shha", "mall", "none of shha, shhb"),
        ("iim_r18_shha", "shha", "don't fit this model"),
    ],
)
def test_a_wrong_config_is_refused(vgg_file, config, dataset, message):
    config = load_config(config, {"model.locator.released_for": dataset})
    with pytest.raises(InputError, match=message):
        ModelFile.from_run(config, vgg_file).build()


def test_a_data_parallel_wrappers_prefix_is_dropped(tmp_path):
    torch.save(dict(state_dict={"module.locator.module.x": torch.ones(1)}), tmp_path / "a.pth")
    assert list(read_checkpoint(tmp_path / "a.pth")["state_dict"]) == ["locator.module.x"]
