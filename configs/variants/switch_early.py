# The DPD phase is the second half of the run.
_base_ = "./dice_squared.py"

default_hooks = dict(momentum=dict(start=0.5))
