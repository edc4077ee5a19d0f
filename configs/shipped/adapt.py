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

model = dict(
    type="LeCo",
    target_statistics=True,  # The labelled crops are of the same frames.
    loss=dict(l1=0),  # Against soft labels, it would drive a learned threshold over the heads.
    adaptation=dict(type="LeCoLoss", weight=3, per_class=True, batch=36),
    strong_view=dict(type="StrongView", transforms=photometry),
)
default_hooks = dict(
    target=dict(
        type="TargetHook",
        dataloader=dict(
            batch_size=2,
            dataset=dict(
                type="ModelLabelledDataset",
                pipeline=[dict(type="LoadTrainImage"), crop, dict(type="PackTrainInputs")],
            ),
        ),
    )
)
train_cfg = dict(max_iters=400)
optim_wrapper = dict(optimizer=dict(lr=3e-4))
