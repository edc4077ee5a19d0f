# What every LeCo config shares: SHHA with its labels, and SHHB's training images without.
_base_ = "./study.py"

model = dict(
    type="LeCo",
    # Sums over pixels are sized as for a batch of 36 images.
    adaptation=dict(type="LeCoLoss", weight=0, per_class=True, batch=36),
    strong_view=dict(
        type="StrongView", transforms=[dict(type="ColourJitter"), dict(type="CameraDamage")]
    ),
)
default_hooks = dict(
    target=dict(
        type="TargetHook",
        dataloader=dict(
            batch_size=8,
            dataset=dict(
                type="UnlabelledDataset",
                folder="ShanghaiTech/part_B/train_data/images",  # Or set `data_root` to your own.
                pipeline=[
                    dict(type="LoadTrainImage"),
                    dict(type="RandomScaledCrop", size=128, scales=(0.7, 2.5)),
                    dict(type="PackTrainInputs"),
                ],
            ),
        ),
    )
)
