# Exact Feature Distribution Mixing.
_base_ = "../_base_/study_paper.py"

model = dict(type="EFDM")
