# IIM on ShanghaiTech A with HRNet-W48, its authors' other network.
_base_ = "./iim_shha.py"

widths = (48, 96, 192, 384)
stages = dict(
    stage1=dict(
        num_modules=1, num_branches=1, block="BOTTLENECK", num_blocks=[4], num_channels=[64]
    ),
    stage2=dict(
        num_modules=1, num_branches=2, block="BASIC", num_blocks=[4] * 2, num_channels=widths[:2]
    ),
    stage3=dict(
        num_modules=4, num_branches=3, block="BASIC", num_blocks=[4] * 3, num_channels=widths[:3]
    ),
    stage4=dict(
        num_modules=3, num_branches=4, block="BASIC", num_blocks=[4] * 4, num_channels=widths
    ),
)
model = dict(
    locator=dict(
        backbone=dict(type="HRNet", extra=stages),
        backbone_weights="timm/hrnet_w48.ms_in1k",
        head=dict(in_channels=widths),
    )
)
