# The locator sees the second crops from further away, too.
_base_ = "./strong_view.py"

model = dict(second_view=dict(zoom=(0.5, 1)))
