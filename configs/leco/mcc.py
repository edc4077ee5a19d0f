# Minimum class confusion on the target.
_base_ = "../_base_/leco.py"

# On pixels, where one class is rare, the full weight would swamp the source's loss.
model = dict(adaptation=dict(baseline=dict(type="MCC"), baseline_weight=0.1))
