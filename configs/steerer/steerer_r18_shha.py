# A narrow STEERER, with iim_r18_shha's crops and steps.
_base_ = ["../iim/iim_r18_shha.py", "../_base_/models/steerer_r18.py"]

model = _base_.steerer
