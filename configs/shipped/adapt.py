# What `mmdpd adapt` runs. It labels the frames, and takes the network from the model file.
_base_ = "./finetune.py"

# A candidate's blob rises from 0 to 1 as its score crosses `ramp`. From `sure_score` it is a head.
labelling = dict(frames=80, ramp=(0.1, 0.75), sure_score=0.35, keep_still=False)

load = dict(type="LoadTrainImage", cache_mb=1500)
crop = dict(type="HeadSizedCrop", size=192, extents=(11, 60), turn=0.08, stretch=1.14)
photometry = [dict(type="ColourJitter"), dict(type="CameraDamage")]
train_pipeline = [
    load,
    crop,
    dict(type="PasteClutter", probability=0.05),
    *photometry,
    dict(type="PackTrainInputs", max_radius=8),
]
frames = dict(_delete_=True, type="ModelLabelledDataset", split="train", pipeline=train_pipeline)
train_dataloader = dict(dataset=frames)

# Against soft labels, L1 would drive a learned threshold over the heads.
model = dict(loss=dict(l1=0))
train_cfg = dict(max_iters=400)
optim_wrapper = dict(optimizer=dict(lr=3e-4))
