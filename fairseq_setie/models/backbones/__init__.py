"""Pretrained backbones: a file for each family, their table, and the layers that run them.

The families and the table import torch only inside their methods, so that a config can be read without it.
Shapes: S sources, T source tokens, H heads, D model width.
"""
