# ERM that must agree with itself under colour jitter.
_base_ = "../_base_/study_paper.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="InputJitter"))
