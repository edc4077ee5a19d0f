# Eq. 25 without its Dice.
_base_ = "./dpd.py"

model = dict(proxy_dice_weight=0)
