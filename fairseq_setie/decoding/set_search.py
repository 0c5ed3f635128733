"""Beam search over sets, for a generator whose state depends on what it has chosen but not on the order.

Beams that hold the same set merge, so a set's probability is the sum over its orderings.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

Step = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Takes the sources [rows], ascending, and their sets as masks [rows, C]. Gives the log-probabilities [rows, C + 1] of
each candidate coming next, and of the end."""


class Found(NamedTuple):
    members: list[int]
    log_prob: float


def search_sets(step: Step, start: np.ndarray, width: int, margin: float) -> list[list[Found]]:
    """The likely sets of each source, best first. Each includes the source's `start` [S, C].

    Only `width` sets of each size go on. They take over the probability of the others: most sets of a middling size
    would otherwise be lost, and the search would end too early. A set that is `margin` nats behind the best is dropped.
    """
    sources, count = start.shape
    found: list[list[Found]] = [[] for _ in range(sources)]
    owners, chosen, mass = np.arange(sources), start, np.ones(sources)
    # A set is known by the sum of a random number for its source and one for each member.
    names = np.random.default_rng(0).integers(2**64, size=sources + count, dtype=np.uint64)
    hashes, best, least = names[count:], np.zeros(sources), np.exp(-margin)
    while len(owners):
        onward = mass[:, None] * np.exp(step(owners, chosen).astype(np.float64))
        onward, ended = onward[:, :-1], onward[:, -1]
        np.maximum.at(best, owners, ended)
        likely = ended > least * best[owners]
        for owner, each in zip(owners[likely].tolist(), _found(chosen[likely], ended[likely]), strict=True):
            found[owner].append(each)

        rows, added = onward.nonzero()
        hashes, firsts, merged = np.unique(hashes[rows] + names[added], return_index=True, return_inverse=True)
        sums, rows, added = np.bincount(merged, onward[rows, added]), rows[firsts], added[firsts]
        kept, mass = _narrowed(owners[rows], sums, width)
        leads = best.copy()
        np.maximum.at(leads, owners := owners[rows[kept]], mass)
        is_near = mass > least * leads[owners]
        kept, owners, mass = kept[is_near], owners[is_near], mass[is_near]
        hashes, chosen = hashes[kept], chosen[rows[kept]]
        chosen[np.arange(len(kept)), added[kept]] = True
    ranked = (sorted(sets, key=lambda each: -each.log_prob) for sets in found)
    return [[each for each in sets if each.log_prob >= sets[0].log_prob - margin] for sets in ranked]


def _found(chosen: np.ndarray, mass: np.ndarray) -> Iterator[Found]:
    members = iter(chosen.nonzero()[1].tolist())
    return map(
        Found, [list(islice(members, size)) for size in chosen.sum(1).tolist()], np.log(mass).tolist(), strict=True
    )


def _narrowed(owners: np.ndarray, mass: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices of each source's `width` likeliest sets, and their `mass` scaled up to that of all its sets."""
    order = np.lexsort((-mass, owners))
    kept = order[np.arange(len(order)) - owners[order].searchsorted(owners[order]) < width]
    totals, of_kept = np.bincount(owners, mass), np.bincount(owners[kept], mass[kept])
    return kept, mass[kept] / of_kept[owners[kept]] * totals[owners[kept]]
