# The paper's network and recipe, with ShanghaiTech B as the source.
_base_ = "./dpd_shha.py"

train_dataloader = dict(dataset=dict(part="B"))
val_dataloader = dict(dataset=dict(part="B"))
