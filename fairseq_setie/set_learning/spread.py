"""How a model spreads a set's probability over its orderings (appendix B of the set-learning paper)."""

from collections.abc import Sequence


def summarised(shares: Sequence[Sequence[float]]) -> tuple[float, float]:
    """How many of the sets give one ordering over 0.7 of the mass, and how many give each the same within 0.02."""
    peaked = sum(max(each) > 0.7 for each in shares)
    even = sum(all(abs(share - 1 / len(each)) <= 0.02 for share in each) for each in shares)
    return peaked / max(1, len(shares)), even / max(1, len(shares))
