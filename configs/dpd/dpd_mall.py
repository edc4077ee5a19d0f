# The paper's network and recipe, with Mall as the source.
_base_ = "./dpd_shha.py"

train_dataloader = dict(dataset=dict(type="MallDataset"))
val_dataloader = dict(dataset=dict(type="MallDataset"))
