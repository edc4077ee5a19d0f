# Gaussian noise on the input in the generator's place.
_base_ = "./dpd.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="InputNoise", sigma=0.2))
