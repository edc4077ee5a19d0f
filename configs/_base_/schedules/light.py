train_cfg = dict(type="RelativeTrainLoop", max_iters=2400, validations=4)
optim_wrapper = dict(
    type="OptimWrapper",
    optimizer=dict(type="AdamW", lr=1.5e-3, weight_decay=0.05, fused=True),
    # At the full rate, a threshold sinks to its floor while the confidence is low, and sticks.
    paramwise_cfg=dict(
        custom_keys=dict(
            backbone=dict(lr_mult=0.4),
            threshold=dict(lr_mult=0.05),
            generator=dict(lr_mult=0.005),  # Or it would come to the learner's threshold.
        )
    ),
)
param_scheduler = [dict(type="WarmupPolyLR", warmup=0.05, power=1, by_epoch=False)]
