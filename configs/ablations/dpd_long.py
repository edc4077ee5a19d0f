# DPD with a second phase four times as long.
_base_ = "./dpd.py"

train_cfg = dict(max_iters=12_250)
default_hooks = dict(momentum=dict(start=5250 / 12_250))
