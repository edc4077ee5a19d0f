# MMSegmentation's EncoderDecoder, SegFormer encoder and pipeline, with our head, data and metric.
_base_ = [
    "../_base_/datasets/shha.py",
    "../_base_/schedules/light.py",
    "../_base_/default_runtime.py",
]

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        size=(128, 128),
        test_cfg=dict(size_divisor=32),
    ),
    # MiT-B0, from a random start. Its `init_cfg` takes a file of pretrained weights.
    backbone=dict(
        type="MixVisionTransformer", embed_dims=32, num_heads=[1, 2, 5, 8], num_layers=[2, 2, 2, 2]
    ),
    decode_head=dict(
        type="mmdpd.IIMHead",
        in_channels=[32, 64, 160, 256],
        decoder=dict(type="ShuffleDecoder"),
        threshold=dict(type="ThresholdLearner", channels=(16, 16), gain=1),
        loss_decode=dict(type="ERMLoss", bce=4, dice=1, l1=1),
    ),
    # Attention spans what it is given, so it is given windows of the crops' size.
    test_cfg=dict(mode="slide", crop_size=(128, 128), stride=(112, 112)),
)

train_pipeline = [
    dict(type="LoadImageFromFile"),
    dict(type="LoadAnnotations"),
    dict(type="RandomCrop", crop_size=(128, 128)),
    dict(type="RandomFlip", prob=0.5),
    dict(type="PhotoMetricDistortion"),
    dict(type="PackSegInputs"),
]
train_dataloader = dict(
    batch_size=8, collate_fn=dict(type="pseudo_collate"), dataset=dict(pipeline=train_pipeline)
)
val_dataloader = dict(dataset=dict(pipeline=_base_.test_pipeline))
val_evaluator = [dict(type="CrowdLocalizationMetric"), dict(type="IoUMetric")]
targets = {name: dict(pipeline=_base_.test_pipeline) for name in _base_.targets}
optional_targets = {name: dict(pipeline=_base_.test_pipeline) for name in _base_.optional_targets}
