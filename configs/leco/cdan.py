# A domain discriminator on features ⊗ predictions, with samples weighted by entropy (CDAN+E).
_base_ = "../_base_/leco.py"

# `channels` is that of the locator's features: 768 for the paper's network.
model = dict(adaptation=dict(baseline=dict(type="CDAN", channels=64, classes=2, hidden=64)))
