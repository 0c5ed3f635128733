"""The spans for which attributes are scored, and finding those scores again for an object."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...decoding.attributes import Distributions
from ...records import RELATION, Object
from ...targets.spans import Spans, offsets
from ...text.sources import Source


def attributed_spans[Rows: Any](rows: Rows, stack: Callable[..., Rows]) -> Rows:
    """[…, 3, 4] For the candidates `rows` […, 7], the first and last position of a head and of a tail.

    The three are the candidate's own, then its head alone and its tail alone, which a link may bring with it.
    `stack` is that of numpy or of torch.
    """
    head, tail = rows[..., 0:2], rows[..., 3:5]
    return stack([head, tail, head, head, tail, tail], -2).reshape(*rows.shape[:-1], 3, 4)


def distributions(
    target: Spans, source: Source, rows: np.ndarray, log_probs: np.ndarray
) -> Callable[[Object], Distributions]:
    """The attributes of any object made of the candidates `rows` [C, 7], whose values have `log_probs` [C, 3, V]."""
    ends = attributed_spans(rows, np.stack).reshape(-1, 4).tolist()
    places = ((offsets(a, b, source), offsets(c, d, source)) for a, b, c, d in ends)
    table = dict(zip(places, log_probs.reshape(-1, log_probs.shape[-1]), strict=False))  # less padding

    def of(item: Object) -> Distributions:
        head, tail = item.arguments[0], item.arguments[item.kind == RELATION]
        row, named = table[head.spans, tail.spans], dict[str, list[Any]]()
        for (kind, name, value), log_prob in zip(target.tagset.values, row.tolist(), strict=True):
            if kind == item.kind:
                named.setdefault(name, []).append((value, log_prob))
        return named

    return of
