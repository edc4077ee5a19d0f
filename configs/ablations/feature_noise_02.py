# Gaussian noise on the features in the generator's place.
_base_ = "./dpd.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="FeatureNoise", sigma=0.2))
