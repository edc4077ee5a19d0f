"""Diagnostics of datasets and models."""
