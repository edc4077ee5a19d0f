# The recipe of `general` on ShanghaiTech A alone, for comparison under the paper's protocol.
_base_ = "./general.py"

shha = _base_.datasets[0]
shha["pipeline"][-1]["guessed_extents"] = True  # It has no boxes.
train_dataloader = dict(sampler=dict(ratios=[1]), dataset=dict(datasets=[shha]))
held_out = [dict(type="ShanghaiTechDataset", split="val")]
calibration = dict(slope=1.24, shift=1.72, doubt=0.46, certainty=-0.44, blurred_extent=None)
model = dict(test_cfg=dict(calibration=calibration, min_score=0.5))
