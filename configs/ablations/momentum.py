# ERM, then multi-crop momentum training without a proxy domain.
_base_ = "../_base_/study_paper.py"

model = dict(type="MomentumTraining")
default_hooks = dict(momentum=dict(type="MomentumHook", momentum=0.99, start=0.75))
