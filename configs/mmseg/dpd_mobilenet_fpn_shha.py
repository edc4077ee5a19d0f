# DPD on MMSegmentation's MobileNetV2 and FPN, with an auxiliary head and a transform of theirs.
_base_ = "../dpd/dpd_r18_shha.py"

model = dict(
    locator=dict(
        backbone=dict(
            _delete_=True, type="MobileNetV2", widen_factor=0.5, out_indices=(1, 2, 4, 6)
        ),
        backbone_weights=None,
        neck=dict(
            _delete_=True,
            type="FPN",
            in_channels=[16, 16, 48, 160],
            out_channels=64,
            num_outs=4,
            norm_cfg=dict(type="BN"),
            act_cfg=dict(type="ReLU"),
        ),
    ),
    auxiliary_head=dict(
        type="FCNHead",
        in_index=1,
        in_channels=64,
        channels=32,
        num_convs=1,
        concat_input=False,
        num_classes=2,
        out_channels=2,
        norm_cfg=dict(type="BN"),
        loss_decode=dict(type="CrossEntropyLoss", loss_weight=0.4, avg_non_ignore=True),
    ),
)
train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=128, scales=(0.7, 2.5)),
    dict(type="RandomRotate", prob=0.3, degree=10),
    dict(type="PhotoMetricDistortion"),
    dict(type="PackTrainInputs", max_radius=7),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=2400)
default_hooks = dict(momentum=dict(start=0.5))
# The backbone starts from random weights, so it learns as fast as the rest.
optim_wrapper = dict(
    optimizer=dict(lr=5e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=1)))
)
