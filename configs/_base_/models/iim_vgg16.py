# The paper's network, loss (Eq. 21) and decoder.
model = dict(
    type="ERM",
    # MMSegmentation's tools build a model in their own scope, and ask for its decode head's type.
    _scope_="mmdpd",
    decode_head=dict(type="IIMHead"),
    locator=dict(
        type="IIMLocator",
        backbone=dict(type="VGGFPN"),
        backbone_weights="timm/vgg16_bn.tv_in1k",
        head=dict(
            type="IIMHead",
            in_channels=768,
            decoder=dict(type="DeconvDecoder"),
            threshold=dict(type="ThresholdLearner"),
        ),
    ),
    loss=dict(type="ERMLoss", mse=1, l1=1),
    test_cfg=dict(scale=1, decoder="components"),
)
