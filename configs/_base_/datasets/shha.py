# ShanghaiTech A as the source, and every dataset as a target. A recipe adds its crops and batch.
train_dataloader = dict(
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(type="ShanghaiTechDataset", split="train", _scope_="mmdpd"),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(type="ShanghaiTechDataset", split="val"),
)
val_evaluator = dict(type="CrowdLocalizationMetric")
val_cfg = dict(type="ValLoop")

# What `tools/test.py` scores, a row each.
targets = dict(
    shha=dict(type="ShanghaiTechDataset", part="A", split="test", radius=8),
    shhb=dict(type="ShanghaiTechDataset", part="B", split="test"),
    qnrf=dict(type="QNRFDataset", split="test"),
    jhu=dict(type="JHUCrowdDataset", split="test"),
    nwpu=dict(type="NWPUCrowdDataset", split="val"),
    fdst=dict(type="FDSTDataset", split="test"),
    mall=dict(type="MallDataset", split="test"),
    scut=dict(type="SCUTHeadDataset"),
)
# What it scores only when `--targets` names it.
optional_targets = dict(
    shha_val=dict(type="ShanghaiTechDataset", part="A", split="val"),
    mall_train=dict(type="MallDataset", split="trainval"),
    cityuhkx=dict(type="CrowdDataset", data_root=None, folder="CityUHK-X"),
    nwpu_test=dict(type="NWPUCrowdDataset", split="test"),
)

# A bare `Runner.test()` scores this one dataset. MMSegmentation's API reads images by its pipeline.
test_pipeline = [
    dict(type="LoadImageFromFile"),
    dict(type="LoadAnnotations"),
    dict(type="PackSegInputs"),
]
test_dataloader = dict(val_dataloader, dataset=dict(targets["shhb"], pipeline=test_pipeline))
test_evaluator = val_evaluator
test_cfg = dict(type="TestLoop")
