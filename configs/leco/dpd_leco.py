# MCC with LeCo, on top of the light network's DPD.
_base_ = "./mcc_leco.py"

model = dict(type="LeCoDPD", proxy_dice_power=2)
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.75))
