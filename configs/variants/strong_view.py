# The locator sees the second crops through a bad camera, and Eq. 22 counts ten times.
_base_ = "./dice_weight_001.py"

model = dict(
    momentum_weight=10,
    second_view=dict(
        type="StrongView", transforms=[dict(type="ColourJitter"), dict(type="CameraDamage")]
    ),
)
