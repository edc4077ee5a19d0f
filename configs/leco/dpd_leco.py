# MCC with LeCo, on top of DPD.
_base_ = "./mcc_leco.py"

model = dict(type="LeCoDPD")
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.75))
