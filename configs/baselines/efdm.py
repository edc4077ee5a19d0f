# Exact Feature Distribution Mixing.
_base_ = "../_base_/study.py"

model = dict(type="EFDM")
