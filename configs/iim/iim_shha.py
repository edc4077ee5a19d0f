# IIM on ShanghaiTech A: the paper's baseline.
_base_ = [
    "../_base_/models/iim_vgg16.py",
    "../_base_/datasets/shha_paper.py",
    "../_base_/schedules/paper.py",
    "../_base_/default_runtime.py",
]

train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=512, scales=(0.8, 1.2)),
    dict(type="PackTrainInputs", max_radius=25, radius_per_extent=0.42),
]
train_dataloader = dict(batch_size=8, dataset=dict(pipeline=train_pipeline))
