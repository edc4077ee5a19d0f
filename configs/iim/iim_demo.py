# IIM on generated daylight scenes, tested on other generated cameras. It downloads nothing.
_base_ = "./iim_r18_shha.py"

model = dict(
    locator=dict(
        backbone=dict(frozen_stages=-1, base_channels=32, stem_channels=32),
        backbone_weights=None,
        neck=dict(in_channels=(32, 64, 128)),
    ),
)
# As in the paper, the crops vary little, so that another camera is a shift.
train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=128, scales=(1.3, 1.7)),
    dict(type="PackTrainInputs", max_radius=5),
]
scenes = dict(type="GeneratedCrowdDataset", count=8)
train_dataloader = dict(dataset=dict(scenes, count=48, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(scenes, count=4))
night = dict(scenes, camera="night", changes=dict(light=(0.2, 0.22, 0.35), noise=12))
test_dataloader = dict(dataset=dict(night, pipeline=_base_.test_pipeline, _delete_=True))
targets = dict(
    _delete_=True,
    day=dict(scenes, camera="day"),
    night=night,
    fog=dict(scenes, camera="fog", changes=dict(haze=0.48)),
    far=dict(scenes, camera="far", changes=dict(head_radii=(1.3, 3))),
)
train_cfg = dict(max_iters=400)
optim_wrapper = dict(optimizer=dict(lr=5e-3))
