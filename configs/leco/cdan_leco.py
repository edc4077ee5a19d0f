# CDAN with LeCo, at its paper's λ.
_base_ = "./cdan.py"

model = dict(adaptation=dict(weight=0.5))
