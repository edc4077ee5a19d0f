# IIM with the light network on ShanghaiTech A, sized for a CPU.
_base_ = [
    "../_base_/models/iim_r18.py",
    "../_base_/datasets/shha.py",
    "../_base_/schedules/light.py",
    "../_base_/default_runtime.py",
]

train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=192, scales=(0.7, 2.5)),
    dict(type="ColourJitter"),
    dict(type="PackTrainInputs", max_radius=12, radius_per_extent=0.42),
]
train_dataloader = dict(batch_size=8, dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=4800)
