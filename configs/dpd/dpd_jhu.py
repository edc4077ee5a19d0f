# The paper's network and recipe, with JHU-Crowd++ as the source.
_base_ = "./dpd_shha.py"

train_dataloader = dict(dataset=dict(type="JHUCrowdDataset", scale=1))
val_dataloader = dict(dataset=dict(type="JHUCrowdDataset", scale=1))
