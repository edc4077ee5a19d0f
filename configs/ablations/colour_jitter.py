# Colour jitter in the generator's place.
_base_ = "./dpd.py"

model = dict(type="PerturbedProxy", perturbation=dict(type="InputJitter"))
