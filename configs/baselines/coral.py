# Deep CORAL, over bands of crowd density.
_base_ = "../_base_/study.py"

model = dict(type="CORAL")
