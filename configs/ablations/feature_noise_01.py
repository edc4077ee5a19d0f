# ERM that must agree with itself under Gaussian noise on the features.
_base_ = "../_base_/study_paper.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="FeatureNoise", sigma=0.1))
