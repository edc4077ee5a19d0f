# OT-M's row of the study's Table 5.
_base_ = "../_base_/study_paper.py"

model = dict(
    locator=dict(head=dict(_delete_=True, type="DensityHead", in_channels=64)),
    loss=None,  # The head has its own.
    test_cfg=dict(decoder="otm"),
)
