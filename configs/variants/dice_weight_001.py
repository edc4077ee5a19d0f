# Eq. 25's Dice at a hundredth of its weight.
_base_ = "../ablations/dpd.py"

model = dict(proxy_dice_weight=0.01)
