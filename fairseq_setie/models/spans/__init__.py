"""The `spans` model: an encoder scores spans and pairs of them, and a generator chooses a set of those candidates.

Shapes: S sources, T subwords, N spans, M tagged spans of a source, C its candidates, G gold candidates, O orderings,
L steps, V values of all attributes, D encoder width, H the width of all above the encoder.
"""
