# The generator starts afresh every 75 steps, so that the proxy domain stays apart.
_base_ = "./dice_squared.py"

default_hooks = dict(momentum=dict(restart_every=75))
