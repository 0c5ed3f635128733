"""Augmentation with negatives: made-up records without objects, for data in which every text has some.

A model that has never seen an empty set gives false positives on most sentences.
"""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, chain, groupby, pairwise
from random import Random

from ..records import MAX_CHARACTERS, RELATION, Argument, Record, Tokenised
from ..text.coverage import Coverage
from ..text.occurrences import Occurrences

_BREAKS = {",", ";", ":", ".", "!", "?", "(", ")", "-", "--", "...", "，", "。", "；", "！", "？"}
_SHORTEST = 4


class _IdleWords:
    """The latest words that stood outside any object, and what they followed."""

    def __init__(self) -> None:
        self.recent: deque[str] = deque(maxlen=1000)
        self._followers: dict[str | None, deque[str]] = defaultdict(lambda: deque(maxlen=100))

    def add(self, words: list[str | None]) -> None:
        for before, word in pairwise(words):
            if word and len(word) >= _SHORTEST:
                self.recent.append(word)
                self._followers[before].append(word)

    def after(self, before: str | None, random: Random) -> str:
        """One that has followed `before` if any has, so that the result reads like a sentence."""
        return random.choice(self._followers.get(before) or self.recent)


def negatives(records: Iterable[Record], kinds: Collection[str], rate: float, seed: int) -> Iterator[Record]:
    """Make a record without objects from each record, with probability `rate`.

    Its text is a clause that no object touches. If there is none, one argument of each object is deleted or replaced by
    a word from outside any object: an aspect without an opinion, for example, is no triplet.
    """
    random = Random(seed)
    idle = _IdleWords()
    for record in records:
        objects = [item for item in record.objects if item.kind in kinds]
        arguments, occurrences = [argument for item in objects for argument in item.arguments], Occurrences(record)
        if not all(each.spans or each.mentions or occurrences.of(each.text or "") for each in arguments):
            continue  # an argument cannot be located, so any word might belong to it
        words = _words_outside(occurrences, arguments)
        idle.add(words)
        if random.random() >= rate or not idle.recent:
            continue
        clauses = [list(run) for is_break, run in groupby(words, _BREAKS.__contains__) if not is_break]
        if free := [clause for clause in clauses if len(clause) >= _SHORTEST and None not in clause]:
            kept = random.choice(free) + [word for word in words[-1:] if word in _BREAKS]
        else:
            kept = _words_outside(occurrences, [item.arguments[item.kind == RELATION] for item in objects])
        swapping = random.random() < 0.5 or not any(kept)
        pairs = pairwise([None, *(word for word, _ in groupby(kept))])
        text = [word or idle.after(before, random) for before, word in pairs if word or swapping]
        if record.text[:1].isupper():  # or the model could recognise negatives by their case
            text[0] = text[0][:1].upper() + text[0][1:]
        # Spaces around its marks can make the text longer than the one that it comes from.
        del text[bisect_right([*accumulate(len(word) + 1 for word in text)], MAX_CHARACTERS + 1) :]
        yield replace(Tokenised(text).record(f"{record.id}-negative", ()), context=record.context)


def _words_outside(occurrences: Occurrences, arguments: list[Argument]) -> list[str | None]:
    """The record's words, with None for those that touch an argument."""
    phrases = {argument.text or "" for argument in arguments if not argument.spans and not argument.mentions}
    taken = Coverage(chain(*(each.spans + each.mentions for each in arguments), *map(occurrences.of, phrases)))
    text = occurrences.record.text
    return [None if taken.touches((start, end)) else text[start:end] for start, end in occurrences.words]
