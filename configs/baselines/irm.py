# Invariant Risk Minimization, over bands of crowd density.
_base_ = "../_base_/study.py"

model = dict(type="IRM")
