# ERM that must agree with itself under Monte Carlo dropout.
_base_ = "../_base_/study_paper.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="MCDropout", probability=0.5))
