"""MMSegmentation's networks and losses in our configs."""

import math

import numpy as np
import pytest
import torch
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.models.segmentors import BaseSegmentor
from mmseg.registry import MODELS
from runs import tiny_config

from mmdpd import InputError, Locator
from mmdpd.models.decode_heads.maps import Maps
from mmdpd.models.segmentors.terms import Batch
from mmdpd.runtime.model_file import ModelFile

VIT = dict(type="VisionTransformer", img_size=64, embed_dims=8, num_layers=2, num_heads=2)
RESNET = dict(type="ResNetV1c", depth=18, base_channels=8, stem_channels=8)
FCN = dict(type="FCNHead", channels=4, num_classes=2, out_channels=2)
ENCODERS = dict(
    fpn=(RESNET, dict(type="FPN", in_channels=[8, 16, 32, 64], out_channels=8, num_outs=4), 8),
    no_neck=(RESNET, None, [8, 16, 32, 64]),
    vit=(VIT, None, 8),
    vit_and_neck=(VIT, dict(type="MultiLevelNeck", in_channels=[8], out_channels=6), 6),
)


def config_of(backbone, neck, channels, **model):
    config = tiny_config("unused")
    config.model.locator.update(backbone=None, neck=None)
    config.model.locator.update(backbone=backbone, neck=neck, head=dict(in_channels=channels))
    config.model.update(generator=None, **model)
    return config


def crops():
    mask = (torch.rand(2, 1, 64, 96) < 0.1).float()
    images = torch.randint(256, (2, 64, 96, 3), dtype=torch.uint8)
    return Batch(images, dict(mask=mask, weight=torch.ones_like(mask)))


@pytest.mark.parametrize("name", ENCODERS)
def test_dpd_trains_and_exports_on_any_backbone_and_neck(name, tmp_path):
    config = config_of(*ENCODERS[name])
    model = MODELS.build(config.model)
    model.init_weights()

    model.parse_losses(losses := model.loss(*crops(), second=crops()))[0].backward()

    assert isinstance(model, BaseSegmentor) and isinstance(model.decode_head, BaseDecodeHead)
    assert "loss_proxy_dice" in losses
    assert any(p.grad is not None and p.grad.any() for p in model.backbone.parameters())
    torch.save(model.state_dict(), tmp_path / "run.pth")
    ModelFile.from_run(config, tmp_path / "run.pth").save(tmp_path / "model.safetensors")
    maps = Locator(tmp_path / "model.safetensors").maps(np.zeros((50, 70, 3), np.uint8))
    assert maps.confidence.shape == (50, 70)


@pytest.mark.parametrize(
    ("encoder", "message"),
    [
        ((dict(VIT, patch_size=14), None, 8), "stride must divide 32"),
        ((VIT, None, 9), "has 8 chan"),
    ],
)
def test_features_that_cannot_fit_the_head_get_a_message(encoder, message):
    with pytest.raises(InputError, match=message):
        MODELS.build(config_of(*encoder).model).loss(*crops())


@pytest.mark.parametrize(
    ("neck", "channels"),
    [(ENCODERS["fpn"][1], 8), (dict(type="LightFPN", in_channels=(8, 16, 32, 64), channels=8), 32)],
    ids=["the neck's level", "the backbone's stage"],
)
def test_an_auxiliary_head_learns_from_the_labelled_crops(neck, channels):
    head = dict(FCN, in_index=2, in_channels=channels)
    model = MODELS.build(config_of(RESNET, neck, 8, auxiliary_head=head).model)
    model.loss(*crops(), second=crops())["aux_0.loss_ce"].backward()
    assert model.auxiliary_head[0].conv_seg.weight.grad.any()
    assert model.backbone.layer3[0].conv1.weight.grad.any()


def terms_of(loss, *confidences):
    """The first and the second pixel are heads, and the last is padding."""
    model = MODELS.build({**tiny_config("unused").model, "loss": loss})
    confidence, mask, weight = torch.tensor([confidences, (1, 1, 0, 0), (1, 1, 1, 0)]).view(
        3, 1, 1, 1, 4
    )
    maps = Maps(confidence.logit(), confidence, torch.full_like(confidence, 0.5))
    terms = model.supervised_loss(maps, dict(mask=mask, weight=weight))
    return {name: value.item() for name, value in terms.items() if "loss" in name}


@pytest.mark.parametrize("use_sigmoid", [False, True])
def test_their_cross_entropy_is_of_our_confidence_and_joins_our_terms(use_sigmoid):
    losses = [dict(type="CrossEntropyLoss", use_sigmoid=use_sigmoid), dict(type="ERMLoss", l1=1)]
    expected = dict(loss_ce=-math.log(0.9 * 0.4 * 0.4) / 4, loss_l1=2 / 4)
    assert terms_of(losses, 0.9, 0.4, 0.6, 0.9) == pytest.approx(expected)


@pytest.mark.parametrize(
    "loss",
    [
        dict(type="DiceLoss"),
        dict(type="FocalLoss"),
        dict(type="TverskyLoss"),
        dict(type="LovaszLoss", reduction="none"),
    ],
    ids=lambda loss: loss["type"],
)
def test_their_other_losses_prefer_the_right_answer(loss):
    [right], [wrong] = (terms_of(loss, p, p, 1 - p, 0.5).values() for p in (0.9, 0.1))
    assert right < wrong / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model.decode_head.type": "FCNHead"}, "set locator.head, not"),
        ({"model.pretrained": "some.pth"}, "set locator.backbone_weights"),
        ({"model.locator.head.loss_decode.type": "DiceLoss"}, "not both"),
        ({"model.locator.head": dict(FCN, in_channels=64, _delete_=True)}, "auxiliary_head"),
        ({"model.terms": [dict(type="IRM")]}, "terms is a dict"),
    ],
)
def test_a_setting_that_would_do_nothing_says_where_it_belongs(options, message):
    with pytest.raises(InputError, match=message):
        MODELS.build(tiny_config("unused", **options).model)
