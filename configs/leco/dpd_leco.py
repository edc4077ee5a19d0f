# MCC with LeCo, on top of DPD.
_base_ = "./mcc_leco.py"

model = dict(terms=dict(dpd=dict(type="DPD")))
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.75))
