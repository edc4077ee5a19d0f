# The paper's network and recipe, with FDST as the source.
_base_ = "./dpd_shha.py"

train_dataloader = dict(dataset=dict(type="FDSTDataset", scale=1))
val_dataloader = dict(dataset=dict(type="FDSTDataset", scale=1))
