"""Adapting a model file to a camera, from its unlabelled frames."""
