# DPD with the light network on ShanghaiTech A, sized for a CPU.
_base_ = "../iim/iim_r18_shha.py"

model = dict(
    type="DPD",
    generator=dict(type="DPDGeneratorHead", in_channels=64, channels=(16, 16), gain=1),
)
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.75))
