# What `mmdpd adapt --leco` runs.
_base_ = "./adapt.py"

model = dict(
    type="LeCo",
    target_statistics=True,  # The labelled crops are of the same frames.
    adaptation=dict(type="LeCoLoss", weight=3, per_class=True, batch=36),
    strong_view=dict(type="StrongView", transforms=_base_.photometry),
)
weak_view = [dict(type="LoadTrainImage"), _base_.crop, dict(type="PackTrainInputs")]
default_hooks = dict(
    target=dict(
        type="TargetHook",
        dataloader=dict(
            batch_size=2, dataset=dict(type="ModelLabelledDataset", pipeline=weak_view)
        ),
    )
)
