# The recipe of the `general` model: `shha`, with a frozen DINOv2 beside it, trained on more.
_base_ = ["./heads_r18_shha.py", "../_base_/datasets/mixed.py"]

model = dict(
    locator=dict(
        backbone=dict(
            type="ContextResNet", context=dict(type="DINOv2", pretrained="facebook/dinov2-small")
        ),
        backbone_weights=None,
    ),
    loss=dict(extent=0.3),
    test_cfg=dict(
        pyramid=dict(smallest_side=128),
        brighten_to=160,
        head_aspect=0.86,  # The median of SCUT-HEAD's boxes.
        # The four weights are from `tools/calibrate.py`. F1 is level from 0.4 to its least score.
        calibration=dict(slope=1.24, shift=0.37, doubt=2.14, certainty=-1.14, blurred_extent=22),
        min_score=0.4,
    ),
)
default_hooks = dict(start=dict(type="WarmStartHook", model="shha"))

# Each source's share of the crops, and how they are cut.
mix = dict(
    shha=(23, dict(extents=(10, 56))),
    shhb=(33, dict(extents=(11, 72), on_head=0.5)),
    classrooms=(6, dict(extents=(9, 64), on_head=0.5)),
    indoors=(16, dict(extents=(12, 130), on_head=0.5, least_fill=0.4)),
    portraits=(6, dict(extents=(20, 260), on_head=0.4, least_fill=0.2)),
    houses=(4, dict(extents=(1, 1))),
    nature=(7, dict(extents=(1, 1), least_fill=0.5)),
    things=(5, dict(extents=(1, 1), least_fill=0.5)),
)
datasets = []
for name, (_, crop) in mix.items():
    pipeline = [
        dict(type="LoadTrainImage"),
        dict(type="HeadSizedCrop", size=224, turn=0.12, stretch=1.16, **crop),
        dict(type="PasteClutter", probability=0.07),
        dict(type="ColourJitter"),
        dict(type="PoorLight", probability=0.12),
        dict(type="Caption", probability=0.1),
        dict(type="CameraDamage"),
        dict(type="TightFrame", probability=0.1 if name in ("indoors", "portraits") else 0),
        dict(type="PackTrainInputs", max_radius=8, guessed_extents=False),
    ]
    datasets.append(dict(_base_.sources[name], pipeline=pipeline))
train_dataloader = dict(
    sampler=dict(type="RatioSampler", ratios=[ratio for ratio, _ in mix.values()]),
    dataset=dict(_delete_=True, type="ConcatDataset", datasets=datasets),
)
train_cfg = dict(max_iters=4500)
optim_wrapper = dict(
    optimizer=dict(lr=1.2e-3),
    paramwise_cfg=dict(
        custom_keys={"backbone": dict(lr_mult=0.3), "backbone.join": dict(lr_mult=1)}
    ),
)
val_dataloader = None
val_evaluator = None
val_cfg = None
