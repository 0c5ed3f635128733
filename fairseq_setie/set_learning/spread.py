"""How a model spreads a set's probability over its orderings (appendix B of the set-learning paper)."""

from collections.abc import Sequence


def summarised(shares: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The fractions of sets that are peaked (one ordering has over 0.7) and even (all within 0.02 of uniform)."""
    peaked = sum(max(each) > 0.7 for each in shares)
    even = sum(all(abs(share - 1 / len(each)) <= 0.02 for share in each) for each in shares)
    return peaked / max(1, len(shares)), even / max(1, len(shares))
