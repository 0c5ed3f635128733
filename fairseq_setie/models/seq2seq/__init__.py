"""The encoder-decoder, and the prefix trees that it runs on.

Shapes: S sources, T source tokens, N tree nodes, O orderings, L target tokens, H heads, D model width.
"""
