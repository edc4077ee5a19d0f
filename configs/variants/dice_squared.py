# Eq. 25's value, with almost no gradient where the two binary maps agree.
_base_ = "../ablations/dpd.py"

model = dict(proxy_dice_power=2)
