# Monte Carlo dropout in the generator's place.
_base_ = "./dpd.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="MCDropout", probability=0.5))
