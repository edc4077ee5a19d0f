# MCC with LeCo, at its paper's λ.
_base_ = "./mcc.py"

model = dict(adaptation=dict(weight=3))
