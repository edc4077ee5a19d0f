# A density map decoded by OT-M, with iim_r18_shha's backbone, neck, crops and steps.
_base_ = "../iim/iim_r18_shha.py"

model = dict(
    locator=dict(head=dict(_delete_=True, type="DensityHead", in_channels=64)),
    loss=None,  # The head has its own.
    test_cfg=dict(decoder="otm"),
)
