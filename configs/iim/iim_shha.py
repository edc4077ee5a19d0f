# IIM on ShanghaiTech A: the paper's baseline.
_base_ = [
    "../_base_/models/iim_vgg16.py",
    "../_base_/datasets/shha.py",
    "../_base_/schedules/paper.py",
    "../_base_/default_runtime.py",
]

train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=512, scales=(0.8, 1.2)),
    dict(type="PackTrainInputs", max_radius=25),
]
# SHHA is enlarged 2× throughout. Other datasets are used as stored.
train_dataloader = dict(batch_size=8, dataset=dict(scale=2, pipeline=train_pipeline))
val_dataloader = dict(dataset=dict(scale=2))
targets = dict(shha=dict(scale=2, radius=None))
optional_targets = dict(shha_val=dict(scale=2))
