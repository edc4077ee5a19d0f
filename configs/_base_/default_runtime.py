default_scope = "mmdpd"
env_cfg = dict(cudnn_benchmark=False, mp_cfg=dict(mp_start_method="fork", opencv_num_threads=0))
model_wrapper_cfg = dict(type="AnyDeviceDDP")
randomness = dict(seed=0, diff_rank_seed=True)

default_hooks = dict(
    logger=dict(type="LoggerHook", interval=50, log_metric_by_epoch=False),
    guard=dict(type="GuardHook"),
    checkpoint=dict(type="SafeCheckpointHook"),
    masks=dict(type="MaskHook"),
)
log_processor = dict(
    by_epoch=False, window_size=50, mean_pattern=r".*(loss|time|threshold|separation).*"
)
visualizer = dict(
    type="SegLocalVisualizer", name="visualizer", vis_backends=[dict(type="LocalVisBackend")]
)
log_level = "INFO"
load_from = None
resume = False
