# The `large` model: the network and weights of `general`, with more looks at each image.
_base_ = "./general.py"

model = dict(test_cfg=dict(mirror=True, pyramid=dict(small_image=1e6)))
