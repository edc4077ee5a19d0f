# The `shha` model's recipe, cut down to minutes on a CPU.
_base_ = "./heads_r18_shha.py"

train_pipeline = _base_.train_pipeline
train_pipeline[1]["size"] = 192
train_dataloader = dict(dataset=dict(pipeline=train_pipeline))
train_cfg = dict(max_iters=2800)

# The last weights are the best of so short a run, and validation would take a tenth of it.
val_dataloader = None
val_evaluator = None
val_cfg = None
