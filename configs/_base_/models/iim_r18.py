# The light network: three stages of ResNet-18, of which the first stays as ImageNet left it.
model = dict(
    type="ERM",
    # MMSegmentation's tools build a model in their own scope, and ask for its decode head's type.
    _scope_="mmdpd",
    decode_head=dict(type="IIMHead"),
    locator=dict(
        type="IIMLocator",
        backbone=dict(
            type="ResNet",
            depth=18,
            num_stages=3,
            strides=(1, 2, 2),
            dilations=(1, 1, 1),
            out_indices=(0, 1, 2),
            frozen_stages=1,
        ),
        backbone_weights="timm/resnet18.tv_in1k",
        neck=dict(type="LightFPN", in_channels=(64, 128, 256), channels=64),
        head=dict(
            type="IIMHead",
            in_channels=64,
            decoder=dict(type="ShuffleDecoder"),
            threshold=dict(type="ThresholdLearner", channels=(16, 16), gain=1),
        ),
    ),
    # MSE alone converges too slowly for a short run. Eq. 21 is dict(mse=1, bce=0, dice=0).
    loss=dict(type="ERMLoss", bce=4, dice=1, l1=1),
    test_cfg=dict(scale=1.5, decoder="split"),
)
