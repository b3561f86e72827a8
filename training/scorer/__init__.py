"""Rebuilds the scorer's model: `python -m training.scorer`."""
