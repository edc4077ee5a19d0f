# Representation Self-Challenging.
_base_ = "../_base_/study.py"

model = dict(type="RSC")
