# The generator learns twenty times as fast, so that it comes to the locator's threshold.
_base_ = "./dice_squared.py"

optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(generator=dict(lr_mult=1))))
