# Batch nuclear-norm maximisation on the target.
_base_ = "../_base_/leco.py"

model = dict(adaptation=dict(baseline=dict(type="BNM", batch=36)))
