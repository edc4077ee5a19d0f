# Representation Self-Challenging.
_base_ = "../_base_/study_paper.py"

model = dict(type="RSC")
