# DPD as published: momentum training and the proxy domain.
_base_ = "./momentum.py"

model = dict(type="DPD")
