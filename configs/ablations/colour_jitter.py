# ERM that must agree with itself under colour jitter.
_base_ = "../_base_/study.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="InputJitter"))
