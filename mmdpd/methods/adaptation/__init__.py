"""Losses on an unlabelled target, over (N, K) responses: a sample is an image or a pixel."""
