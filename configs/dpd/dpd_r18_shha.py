# DPD with the light network on ShanghaiTech A, sized for a CPU.
_base_ = "../iim/iim_r18_shha.py"

model = dict(
    type="DPD",
    generator=dict(type="DPDGeneratorHead", in_channels=64, channels=(16, 16), gain=1),
    # At this learning rate, Eq. 25 as published drags the thresholds up and costs recall.
    dice_moves_thresholds=False,
    proxy_dice_weight=0.1,
)
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.5))
