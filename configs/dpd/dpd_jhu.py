# The paper's network and recipe, with JHU-Crowd++ as the source.
_base_ = "./dpd_shha.py"

train_dataloader = dict(dataset=dict(type="JHUCrowdDataset", scale=1, enlarge_small=True))
val_dataloader = dict(dataset=dict(type="JHUCrowdDataset", scale=1, enlarge_small=True))
