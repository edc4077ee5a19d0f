# Deep CORAL, over bands of crowd density.
_base_ = "../_base_/study_paper.py"

model = dict(type="CORAL")
