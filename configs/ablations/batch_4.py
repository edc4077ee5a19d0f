# ERM with 4 crops a step, in place of 8.
_base_ = "../_base_/study_paper.py"

train_dataloader = dict(batch_size=4)
