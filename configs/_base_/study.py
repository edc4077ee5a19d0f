# A short study on our own recipe, for `--base study`. The LeCo configs build on it too.
_base_ = "../iim/iim_r18_shha.py"

# Tested as in the paper: images as stored, and components over the threshold.
model = dict(test_cfg=dict(scale=1, decoder="components"))
train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="RandomScaledCrop", size=192, scales=(0.7, 2.5)),
    dict(type="ColourJitter"),
    dict(type="PackTrainInputs", max_radius=7),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=1200, validations=4)
