# What `mmdpd finetune` runs. It fills in the folder, and takes the network from the model file.
_base_ = "./heads_r18_shha.py"

train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="HeadSizedCrop", size=224, extents=(16, 64), turn=0.05, stretch=1.1),
    dict(type="PasteClutter", probability=0.05),
    dict(type="ColourJitter"),
    dict(type="PackTrainInputs", max_radius=8),
]
train_dataloader = dict(
    dataset=dict(type="CrowdDataset", data_root="my_folder", split="all", pipeline=train_pipeline)
)
train_cfg = dict(max_iters=500)
optim_wrapper = dict(optimizer=dict(lr=5e-4))

# A few images are better spent on training than on choosing a checkpoint.
val_dataloader = None
val_evaluator = None
val_cfg = None

log_level = "WARNING"
default_hooks = dict(checkpoint=dict(saves=1), progress=dict(type="ProgressBarHook"))
