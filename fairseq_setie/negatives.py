"""Made-up records with no objects, for data in which every text has some.

A model that has never seen an empty set finds something in most sentences.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from random import Random

from .records import RELATION, Argument, Record, Span, Tokenised
from .words import occurrences, words_of

_BREAKS = {",", ";", ":", ".", "!", "?", "(", ")", "-", "--", "...", "，", "。", "；", "！", "？"}
_SHORTEST = 4


def negatives(records: Iterable[Record], kinds: Collection[str], rate: float, seed: int) -> Iterator[Record]:
    """With probability `rate`, a record gives a clause that no object touches. If it has none, one argument of
    each object is cut from its text, or swapped for an idle word: an aspect without an opinion is no triplet."""
    random = Random(seed)
    idle: deque[str] = deque(maxlen=1000)
    for record in records:
        objects = [item for item in record.objects if item.kind in kinds]
        if not all(_places(argument, record) for item in objects for argument in item.arguments):
            continue  # there is no telling which words are safe
        words = _words_outside(record, [argument for item in objects for argument in item.arguments])
        idle.extend(word for word in words[1:] if word and len(word) >= _SHORTEST)
        if random.random() >= rate or not idle:
            continue
        clauses = [list(run) for is_break, run in groupby(words, _BREAKS.__contains__) if not is_break]
        if free := [clause for clause in clauses if len(clause) >= _SHORTEST and None not in clause]:
            kept = random.choice(free) + [word for word in words[-1:] if word in _BREAKS]
        else:
            kept = _words_outside(record, [item.arguments[item.kind == RELATION] for item in objects])
        swapping = random.random() < 0.5 or not any(kept)
        text = [word or random.choice(idle) for word, _ in groupby(kept) if word or swapping]
        if record.text[:1].isupper():  # or its case would give it away
            text[0] = text[0][:1].upper() + text[0][1:]
        yield replace(Tokenised(text).record(f"{record.id}-negative", ()), context=record.context)


def _places(argument: Argument, record: Record) -> list[Span]:
    return [*argument.spans, *argument.mentions] or occurrences(argument.text or "", record)


def _words_outside(record: Record, arguments: list[Argument]) -> list[str | None]:
    """The record's words, with None for those that touch an argument."""
    taken = [span for argument in arguments for span in _places(argument, record)]
    return [
        None if any(start < last and first < end for first, last in taken) else record.text[start:end]
        for start, end in words_of(record)
    ]
