# BNM with LeCo, at its paper's λ.
_base_ = "./bnm.py"

model = dict(adaptation=dict(weight=2))
