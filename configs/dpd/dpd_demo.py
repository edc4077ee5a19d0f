# DPD on generated daylight scenes, tested on other generated cameras. It downloads nothing.
_base_ = "../iim/iim_demo.py"

model = dict(
    type="DPD",
    generator=dict(type="DPDGeneratorHead", in_channels=64, channels=(16, 16), gain=1),
)
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.5))
