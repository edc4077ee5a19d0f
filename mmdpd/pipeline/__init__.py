"""From an image to Heads, around a `forward` callable. Nothing here imports torch."""
