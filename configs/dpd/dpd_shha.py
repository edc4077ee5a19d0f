# DPD on ShanghaiTech A: the paper's network and recipe.
_base_ = "../iim/iim_shha.py"

model = dict(type="DPD", generator=dict(type="DPDGeneratorHead", in_channels=768))
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.5))
