# The scales of the paper's authors: ShanghaiTech at 2×, and small QNRF and JHU images enlarged.
_base_ = "./shha.py"

train_dataloader = dict(dataset=dict(scale=2))
val_dataloader = dict(dataset=dict(scale=2))
targets = dict(
    shha=dict(scale=2, radius=None),
    shhb=dict(scale=2),
    qnrf=dict(enlarge_small=True),
    jhu=dict(enlarge_small=True),
    mall=dict(scale=2),  # The paper has no Mall, whose images are smaller still.
)
optional_targets = dict(shha_val=dict(scale=2), mall_train=dict(scale=2), cityuhkx=dict(scale=2))
test_dataloader = dict(dataset=dict(scale=2))
