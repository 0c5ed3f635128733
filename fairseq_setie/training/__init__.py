"""Preparing data and training a model, for `setie prepare` and `setie train` and for their Python functions."""
