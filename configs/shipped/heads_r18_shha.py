# The recipe of the `shha` model.
_base_ = "../iim/iim_r18_shha.py"

model = dict(
    # Peaks are decoded by their score, so there is no threshold learner, and no L1 to train it.
    locator=dict(head=dict(threshold=0.5, predict_extent=True)),
    loss=dict(l1=0, dice_power=2, extent=0.15),
    # min_score is where F1 on SHHA's validation split is highest.
    test_cfg=dict(scale="auto", decoder="peaks", min_score=0.3),
)
train_pipeline = [
    dict(type="LoadTrainImage"),
    dict(type="HeadSizedCrop", size=256, extents=(11, 60), turn=0.08, stretch=1.14),
    dict(type="PasteClutter", probability=0.15),
    dict(type="ColourJitter"),
    dict(type="CameraDamage"),
    dict(type="PackTrainInputs", max_radius=8),
]
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=18_000)
