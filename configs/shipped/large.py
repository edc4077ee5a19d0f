# The recipe of the `large` model: `general`, trained on with four times the tokens.
_base_ = "./general.py"

model = dict(
    locator=dict(backbone=dict(token_stride=16, window=16)),
    test_cfg=dict(calibration=dict(slope=1.28, shift=0.32, doubt=2.56, certainty=-1.38)),
)
default_hooks = dict(start=dict(model="general"))
train_cfg = dict(max_iters=3000)
randomness = dict(seed=1)
