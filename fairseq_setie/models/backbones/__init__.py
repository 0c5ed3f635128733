"""Pretrained backbones, and the layers that run them."""
