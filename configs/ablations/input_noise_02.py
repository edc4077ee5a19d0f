# ERM that must agree with itself under Gaussian noise on the input.
_base_ = "../_base_/study_paper.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="InputNoise", sigma=0.2))
