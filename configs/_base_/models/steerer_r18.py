# What makes the light network a narrow STEERER, on all four stages of ResNet-18.
steerer = dict(
    locator=dict(
        backbone=dict(
            num_stages=4, strides=(1, 2, 2, 2), dilations=(1, 1, 1, 1), out_indices=(0, 1, 2, 3)
        ),
        neck=None,
        head=dict(
            _delete_=True,
            type="STEERERHead",
            in_channels=(64, 128, 256, 512),
            channels=32,
            widths=(32, 16, 8),
            window=11,
            patch=96,  # Half of a crop.
        ),
    ),
    loss=None,  # The head has its own.
    test_cfg=dict(decoder="steerer"),
)
