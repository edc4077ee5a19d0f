default_hooks = dict(
    branch=dict(
        checkpoint='sweep/erm_phases/dd2dc3891c8e/last.pth',
        type='BranchHook'),
    checkpoint=dict(saves=1, type='SafeCheckpointHook'),
    logger=dict(interval=7, log_metric_by_epoch=False, type='LoggerHook'),
    momentum=dict(momentum=0.99, start=0.98, type='MomentumHook'),
    progress=dict(type='ProgressBarHook'))
default_scope = 'mmdpd'
env_cfg = dict(
    cudnn_benchmark=False,
    mp_cfg=dict(mp_start_method='fork', opencv_num_threads=0))
experiment_name = 'run_1f28cfe7'
launcher = 'none'
load_from = None
log_level = 'WARNING'
log_processor = dict(
    by_epoch=False, mean_pattern='.*(loss|time|threshold).*', window_size=50)
model = dict(
    locator=dict(
        backbone=dict(
            base_channels=4,
            depth=18,
            dilations=(
                1,
                1,
            ),
            frozen_stages=-1,
            num_stages=2,
            out_indices=(
                0,
                1,
            ),
            stem_channels=4,
            strides=(
                1,
                1,
            ),
            type='ResNet'),
        backbone_weights=None,
        head=dict(
            decoder=dict(type='ShuffleDecoder'),
            in_channels=8,
            threshold=dict(channels=(2, ), gain=1, type='ThresholdLearner'),
            type='IIMHead'),
        neck=dict(channels=8, in_channels=(
            4,
            8,
        ), type='LightFPN'),
        type='IIMLocator'),
    loss=dict(bce=4, dice=1, l1=1, type='ERMLoss'),
    test_cfg=dict(decoder='split', scale=1),
    type='DPD')
model_wrapper_cfg = dict(type='AnyDeviceDDP')
optim_wrapper = dict(
    optimizer=dict(fused=True, lr=0.02, type='AdamW', weight_decay=0.05),
    paramwise_cfg=dict(
        custom_keys=dict(
            backbone=dict(lr_mult=0.4),
            generator=dict(lr_mult=0.05),
            threshold=dict(lr_mult=0.05))),
    type='OptimWrapper')
optional_targets = dict(
    mall_train=dict(split='trainval', type='MallDataset'),
    nwpu_test=dict(split='test', type='NWPUCrowdDataset'),
    shha_val=dict(part='A', split='val', type='ShanghaiTechDataset'))
param_scheduler = [
    dict(by_epoch=False, power=1, type='WarmupPolyLR', warmup=0.05),
]
randomness = dict(diff_rank_seed=True, seed=0)
resume = False
scenes = dict(count=1, type='GeneratedCrowdDataset')
targets = dict(day=dict(count=1, type='GeneratedCrowdDataset'))
test_cfg = dict(type='TestLoop')
test_dataloader = dict(
    batch_size=1,
    dataset=dict(count=1, type='GeneratedCrowdDataset'),
    sampler=dict(shuffle=False, type='DefaultSampler'))
test_evaluator = dict(type='CrowdLocalizationMetric')
train_cfg = dict(max_iters=300, type='RelativeTrainLoop', validations=1)
train_dataloader = dict(
    batch_size=8,
    collate_fn=dict(type='default_collate'),
    dataset=dict(
        count=8,
        pipeline=[
            dict(type='LoadTrainImage'),
            dict(scales=(
                0.9,
                1.1,
            ), size=64, type='RandomScaledCrop'),
            dict(max_radius=5, type='PackTrainInputs'),
        ],
        split='train',
        type='GeneratedCrowdDataset'),
    sampler=dict(shuffle=True, type='InfiniteSampler'))
train_pipeline = [
    dict(type='LoadTrainImage'),
    dict(scales=(
        0.9,
        1.1,
    ), size=64, type='RandomScaledCrop'),
    dict(max_radius=5, type='PackTrainInputs'),
]
val_cfg = dict(type='ValLoop')
val_dataloader = dict(
    batch_size=1,
    dataset=dict(count=1, split='val', type='GeneratedCrowdDataset'),
    sampler=dict(shuffle=False, type='DefaultSampler'))
val_evaluator = dict(type='CrowdLocalizationMetric')
visualizer = dict(
    type='Visualizer', vis_backends=[
        dict(type='LocalVisBackend'),
    ])
work_dir = 'sweep/runs/tiny/seed_0'
