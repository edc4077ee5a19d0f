# ERM for as many steps as dpd_long.
_base_ = "../_base_/study_paper.py"

train_cfg = dict(max_iters=12_250)
