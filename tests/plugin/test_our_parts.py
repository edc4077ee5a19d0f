"""Our backbone, head, datasets and metric in MMSegmentation's configs."""

from uuid import uuid4

import numpy as np
import pytest
import torch
from mmengine.analysis import get_model_complexity_info
from mmengine.config import Config, ConfigDict
from mmengine.runner import Runner
from mmengine.structures import PixelData
from mmseg.datasets import BaseSegDataset
from mmseg.models import EncoderDecoder
from mmseg.registry import DATASETS, METRICS, MODELS
from mmseg.structures import SegDataSample
from PIL import Image

from mmdpd import InputError

LOADING = [dict(type="LoadImageFromFile"), dict(type="LoadAnnotations")]
PACK = dict(type="PackSegInputs")
TRAINING = [
    *LOADING,
    dict(type="RandomResize", scale=(384, 288), ratio_range=(0.1, 1.2), keep_ratio=True),
    dict(type="RandomCrop", crop_size=(64, 64), cat_max_ratio=0.75),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PhotoMetricDistortion"),
    PACK,
]
TESTING = [LOADING[0], dict(type="Resize", scale=(99, 75), keep_ratio=True), LOADING[1], PACK]
RESNET = dict(type="ResNetV1c", depth=18, base_channels=8, stem_channels=8)
FCN = dict(type="FCNHead", channels=4, num_classes=2, out_channels=2)
IIM = dict(type="mmdpd.IIMHead", threshold=dict(type="ThresholdLearner", channels=(4,)))


def segmentor(backbone, head):
    preprocessor = dict(type="SegDataPreProcessor", mean=[120] * 3, std=[60] * 3, size=(64, 64))
    return ConfigDict(
        type="EncoderDecoder",
        data_preprocessor=dict(preprocessor, bgr_to_rgb=True),
        backbone=backbone,
        decode_head=head,
        test_cfg=dict(mode="whole"),
    )


def loader(pipeline, batch_size):
    dataset = dict(type="mmdpd.GeneratedCrowdDataset", count=batch_size, pipeline=pipeline)
    return dict(dataset=dataset, batch_size=batch_size, sampler=dict(type="DefaultSampler"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "head", [dict(IIM, in_channels=[8, 16]), dict(FCN, in_channels=64)], ids=["IIMHead", "FCNHead"]
)
def test_a_stock_config_trains_on_our_dataset_and_is_scored_by_our_metric(head, tmp_path):
    config = dict(
        default_scope="mmseg",
        work_dir=str(tmp_path),
        experiment_name=uuid4().hex,
        log_level="ERROR",
        model=segmentor(RESNET, head),
        train_dataloader=loader(TRAINING, 2),
        train_cfg=dict(by_epoch=True, max_epochs=1, val_interval=9),
        optim_wrapper=dict(optimizer=dict(type="SGD", lr=0.1)),
        val_dataloader=loader(TESTING, 1),
        val_cfg={},
        val_evaluator=[dict(type="mmdpd.CrowdLocalizationMetric"), dict(type="IoUMetric")],
    )
    runner = Runner.from_cfg(Config(config, format_python_code=False))
    before = [parameter.clone() for parameter in runner.model.decode_head.parameters()]

    scores = (runner.train(), runner.val())[1]

    assert type(runner.model) is EncoderDecoder
    assert not any(map(torch.equal, before, runner.model.decode_head.parameters(), strict=True))
    assert isinstance(dataset := runner.val_dataloader.dataset, BaseSegDataset)
    assert scores["crowd/tp"] + scores["crowd/fn"] == len(dataset.get_data_info(0)["heads"])
    assert 0 < scores["mIoU"] < 100


def test_their_argmax_is_our_binary_map_and_its_flops_are_counted():
    model = MODELS.build(segmentor(RESNET, dict(IIM, in_channels=8))).eval()
    inputs = 30 * torch.randn(1, 3, 64, 64)
    with torch.no_grad():
        maps = model(inputs)
        model.decode_head.decoder[-1].bias -= (maps.logits - maps.threshold.logit()).mean()
        binary, [sample] = model(inputs).binary, model(inputs, mode="predict")
    assert 0.1 < binary.mean() < 0.9
    assert (sample.pred_sem_seg.data == binary[0]).float().mean() > 0.999
    assert get_model_complexity_info(model, (3, 64, 64), show_table=False)["flops"] > 1e6


@pytest.mark.parametrize("head", [IIM, FCN], ids=["IIMHead", "FCNHead"])
def test_vggfpn_is_a_backbone(head):
    model = MODELS.build(segmentor(dict(type="mmdpd.VGGFPN"), dict(head, in_channels=768)))
    samples = [SegDataSample(gt_sem_seg=PixelData(data=torch.eye(30).long()[None]))] * 2
    loss, _ = model.parse_losses(model(torch.randn(2, 3, 30, 30), samples, mode="loss"))
    assert torch.autograd.grad(loss, model.backbone.trunk.features[0].weight)[0].any()


def scored(predicted, true, **settings):
    metric = METRICS.build(dict(type="mmdpd.CrowdLocalizationMetric", **settings))
    sample = SegDataSample(pred_sem_seg=PixelData(data=predicted), gt_sem_seg=PixelData(data=true))
    metric.process(None, [sample.to_dict()])
    return [metric.compute_metrics(metric.results)[name] for name in ("tp", "fp", "fn")]


def test_the_metric_scores_the_blobs_of_any_two_class_masks():
    predicted, true = torch.zeros(2, 1, 20, 60).long()
    true[0, 5, 5] = true[0, 5, 25] = true[0, 5, 45] = 1
    true[0, 15:] = 255
    predicted[0, 4:7, 4:7] = predicted[0, 4:7, 30:33] = 1  # On one head, and 6 px from the next.
    predicted[0, 5, 45:47] = 1  # Too small.
    assert (scored(predicted, true), scored(predicted, true, radius=4)) == ([2, 0, 1], [1, 1, 2])
    with pytest.raises(InputError, match="more than two classes"):
        scored(2 * predicted, true)
    with pytest.raises(InputError, match="radius in pixels"):
        scored(predicted, true, radius="large")


def test_a_dataset_of_masks_is_loaded_as_ever_in_our_scope(tmp_path):
    Image.new("RGB", (12, 8), "red").save(tmp_path / "a.jpg")
    Image.fromarray(np.eye(8, 12, dtype=np.uint8)).save(tmp_path / "a.png")
    config = dict(
        type="BaseSegDataset",
        data_prefix=dict(img_path=str(tmp_path), seg_map_path=str(tmp_path)),
        pipeline=[*LOADING, dict(type="RandomFlip", prob=1.0), PACK],
    )
    ours, theirs = (DATASETS.build(dict(config, _scope_=name))[0] for name in ("mmdpd", "mmseg"))
    assert torch.equal(ours["inputs"], theirs["inputs"])
    assert torch.equal(ours["data_samples"].gt_sem_seg.data[0], torch.eye(8, 12).flip(1).long())
