# What every baseline and ablation shares: the paper's protocol, on the light network.
# `--base CONFIG` puts another config in its place.
_base_ = [
    "./models/iim_r18.py",
    "./datasets/shha_paper.py",
    "./schedules/light.py",
    "./default_runtime.py",
]

model = dict(
    locator=dict(head=dict(threshold=dict(gain=10))),
    loss=dict(_delete_=True, type="ERMLoss", mse=1, l1=1),  # Eq. 21
    test_cfg=dict(scale=1, decoder="components"),
)
train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=192, scales=(0.8, 1.2)),
    dict(type="PackTrainInputs", max_radius=20, radius_per_extent=0.42),
]
train_dataloader = dict(batch_size=8, dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=7000, validations=8)
optim_wrapper = dict(
    optimizer=dict(lr=7e-4),
    # At 0.3, the threshold sinks to its floor while the confidence is still low.
    paramwise_cfg=dict(custom_keys=dict(threshold=dict(lr_mult=0.1), generator=dict(lr_mult=0.01))),
)
