"""Active learning: choosing the texts whose labels would teach a model most."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from ..records import Record

Doubts = dict[str, float]
"""How unsure the model is of the objects that each word is part of."""
_REPEAT = 0.5
"""What a word is still worth for each chosen text that doubts it too."""


def worth_labelling(predicted: Iterable[Record], count: int) -> list[int]:
    """The indices of `count` of the records, the most useful first. They hold all objects that have any chance.

    The choice is greedy: next comes the text with the most doubt about words that the chosen ones do not yet cover.
    A text that was seen before is never chosen.
    """
    seen, doubts = set[str](), dict[int, Doubts]()
    for index, record in enumerate(predicted):
        if (text := " ".join(record.text.casefold().split())) and text not in seen:
            seen.add(text)
            doubts[index] = _doubts(record)
    return list(islice(_greedily(doubts), count))


def _doubts(record: Record) -> Doubts:
    """An object's doubt is the variance of its being right, which its words share."""
    doubts: Doubts = defaultdict(float)
    for item in record.objects:
        words = [word for argument in item.arguments for word in (argument.text or "").casefold().split()]
        for word in words or [item.label]:
            doubts[word] += (score := item.score or 0) * (1 - score) / (len(words) or 1)
    return doubts


def _greedily(doubts: dict[int, Doubts]) -> Iterator[int]:
    """A text's worth only ever falls, so only the best one's has to be brought up to date."""
    covered = Counter[str]()

    def entry(index: int) -> tuple[float, int]:
        return -sum(doubt * _REPEAT ** covered[word] for word, doubt in doubts[index].items()), index

    heapq.heapify(queue := [*map(entry, doubts)])
    while queue:
        stale = heapq.heappop(queue)
        if (fresh := entry(stale[1])) == stale:
            covered.update(doubts[stale[1]].keys())
            yield stale[1]
        else:
            heapq.heappush(queue, fresh)
