# 600 epochs of SHHA's 270 images, at 8 crops a step.
train_cfg = dict(type="RelativeTrainLoop", max_iters=20_000, validations=20)
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="Adam", lr=1e-5, weight_decay=1e-5, fused=True),
    # A faster generator would come to the learner's threshold, and the proxy domain be none.
    paramwise_cfg=dict(custom_keys=dict(threshold=dict(lr_mult=0.1), generator=dict(lr_mult=0.01))),
)
param_scheduler = [dict(type="WarmupPolyLR", power=0.9, by_epoch=False)]
