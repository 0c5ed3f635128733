"""Preparing data and training a model."""
