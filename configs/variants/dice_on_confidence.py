# Eq. 25's Dice sharpens the confidence, and leaves the thresholds alone.
_base_ = "../ablations/dpd.py"

model = dict(dice_moves_thresholds=False)
