# The short study with the paper's augmentation: SHHA at 2×, rescaled by 0.8 to 1.2, and flipped.
_base_ = "./study.py"

train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=192, scales=(0.8, 1.2)),
    dict(type="PackTrainInputs", max_radius=7),
]
train_dataloader = dict(dataset=dict(scale=2, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(scale=2))
train_cfg = dict(validations=1)
