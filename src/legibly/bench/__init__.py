"""Judging methods and enhancers against ground truth."""
