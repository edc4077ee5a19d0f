# STEERER on ShanghaiTech A: its authors' network and recipe, for a GPU.
_base_ = "../iim/iim_hrnet_shha.py"

model = dict(
    locator=dict(
        head=dict(_delete_=True, type="STEERERHead", in_channels=(48, 96, 192, 384), window=11)
    ),
    loss=None,  # The head has its own.
    test_cfg=dict(decoder="steerer"),
)
train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=768, scales=(0.5, 2)),
    dict(type="PackTrainInputs"),
]
train_dataloader = dict(batch_size=6, dataset=dict(pipeline=train_pipeline))

# 600 epochs of 270 images, of which 10 warm up.
train_cfg = dict(max_iters=27_000)
optim_wrapper = dict(optimizer=dict(type="AdamW", lr=1e-5, weight_decay=0.01))
param_scheduler = [
    dict(type="LinearLR", start_factor=0.05, end=450, by_epoch=False),
    dict(type="CosineAnnealingLR", eta_min=1e-7, begin=450, end=27_000, by_epoch=False),
]
