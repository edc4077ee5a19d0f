# Batch nuclear-norm maximisation on the target.
_base_ = "../_base_/leco.py"

# On pixels, where one class is rare, it has the same small weight as MCC.
model = dict(adaptation=dict(baseline=dict(type="BNM", batch=36), baseline_weight=0.1))
