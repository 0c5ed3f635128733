"""Typos: an augmentation for training, and noisy test sets that measure how much they hurt a model."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, chain
from random import Random
from typing import NamedTuple

import regex

from .errors import SetieError
from .records import Argument, Record, Span
from .text.occurrences import Occurrences
from .text.words import split_words

NOISY = "corrupt"
"""The field of `meta` that marks a noisy record, as MultiCoNER's headers do."""

_SHORTEST = 3  # letters
_REACH = 4  # characters on either side of a word that can decide where it ends
_GRAPHEME = regex.compile(r"\X")
_KEYBOARDS = ("qwertyuiop", "asdfghjkl", "zxcvbnm"), ("йцукенгшщзхъ", "фывапролджэ", "ячсмитьбю")
_NEIGHBOURS = {
    case(key): case(
        "".join(
            rows[row + down][column + right]
            for down, right in ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))
            if 0 <= row + down < len(rows) and 0 <= column + right < len(rows[row + down])
        )
    )
    for rows in _KEYBOARDS
    for row, keys in enumerate(rows)
    for column, key in enumerate(keys)
    for case in (str.lower, str.upper)
}


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def misspelt(record: Record, rate: float, random: Random) -> Record:
    """Return a copy of a record with random typos in its text.

    A typo drops a letter, doubles it, swaps it with the next, or hits a neighbouring key. Only words of three or more
    letters get one, and never more than one. The number of words stays the same, and no span becomes empty.

    Args:
        record: The record to misspell.
        rate: The probability that a word gets a typo, from 0 to 1.
        random: The random number generator. The same seed gives the same typos.

    Returns:
        The record with its spans, tokens and argument texts moved to fit, or `record` itself if no word changed.

    Example:
        >>> from random import Random
        >>> from fairseq_setie import Record
        >>> from fairseq_setie.typos import misspelt
        >>> misspelt(Record("1", "The soup was cold."), 1.0, Random(1)).text
        'hTe souo wsa coold.'
    """
    arguments = [argument for item in record.objects for argument in item.arguments]
    phrases = {argument.text for argument in arguments if argument.text and not argument.spans}
    occurrences = Occurrences(record)
    places = {phrase: found[0] for phrase in phrases if (found := occurrences.of(phrase))}
    edges = set(chain(*places.values(), *(span for each in arguments for span in each.spans + each.mentions)))
    # An argument without spans stands for any occurrence of its text, so those have to stay equal.
    edits = list(_edits(record, occurrences.words, rate, random, edges, alike=bool(places)))
    return _edited(record, edits, places) if edits else record


def with_typos(records: Iterable[Record], rate: float, random: Random) -> Iterator[Record]:
    """Make a noisy test set. A record that changes is marked as noisy and loses its context, which is out of date."""
    for record in records:
        if not isinstance(record.meta, dict | None):
            raise SetieError(
                f"record {record.id}: noisy records are marked in 'meta', so it must be an object, "
                f"not {record.meta!r:.40}; put that value under a key"
            )
        noisy = misspelt(record, rate, random)
        yield record if noisy is record else replace(noisy, context=None, meta=(record.meta or {}) | {NOISY: True})


def is_noisy(record: Record) -> bool:
    return isinstance(record.meta, dict) and str(record.meta.get(NOISY)).lower() == "true"


def _edits(
    record: Record, words: Iterable[Span], rate: float, random: Random, edges: Collection[int], alike: bool
) -> Iterator[_Edit]:
    """At most one typo for each word, in text order. With `alike`, all copies of a word get the same one."""
    drawn: dict[str, Sequence[_Edit]] = {}
    for start, end in words:
        if end - start < _SHORTEST:
            continue
        word = record.text[start:end]
        if not alike or word not in drawn:
            drawn[word] = _typos(word, random) if random.random() < rate else ()
        for typo in drawn[word]:
            edit = _Edit(start + typo.start, start + typo.end, typo.text)
            if _keeps_spans(edit, (start, end), edges) and _keeps_words(edit, (start, end), record):
                yield edit
                break


def _typos(word: str, random: Random) -> list[_Edit]:
    """One typo of each kind that `word` allows, in random order. A letter is a whole grapheme."""
    letters = [match.span() for match in _GRAPHEME.finditer(word) if match[0][0].isalpha()]
    if len(letters) < _SHORTEST:
        return []
    start, end = random.choice(letters)
    typos = [_Edit(start, end, ""), _Edit(start, end, word[start:end] * 2)]
    if keys := _NEIGHBOURS.get(word[start:end]):
        typos.append(_Edit(start, end, random.choice(keys)))
    after = dict(letters).get(end)
    if after and word[end:after] != word[start:end]:
        typos.append(_Edit(start, after, word[end:after] + word[start:end]))
    random.shuffle(typos)
    return typos


def _keeps_spans(edit: _Edit, word: Span, edges: Collection[int]) -> bool:
    """Whether the edit leaves the spans intact: it crosses no span's edge, and deletes no span's only letter here."""
    if any(offset in edges for offset in range(edit.start + 1, edit.end)):
        return False
    return bool(edit.text) or not all(offset in edges or offset in word for offset in (edit.start, edit.end))


def _keeps_words(edit: _Edit, word: Span, record: Record) -> bool:
    """Whether the text still splits into as many words. Dropping the x of `x-ray`, for one, would add a word."""
    if record.tokens is not None:
        return True
    before, after = record.text[max(0, word[0] - _REACH) : edit.start], record.text[edit.end : word[1] + _REACH]
    old, new = (split_words(before + middle + after) for middle in (record.text[edit.start : edit.end], edit.text))
    return len(old) == len(new)


def _edited(record: Record, edits: Sequence[_Edit], places: dict[str, Span]) -> Record:
    """Apply `edits`, and move all offsets to fit. `places` locates the text of each argument without spans."""
    ends = [edit.end for edit in edits]
    shifts = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)]
    pieces = (record.text[start : edit.start] + edit.text for start, edit in zip([0, *ends], edits, strict=False))
    text = "".join(pieces) + record.text[ends[-1] :]

    def moved(spans: Iterable[Span]) -> tuple[Span, ...]:
        return tuple((a + shifts[bisect_right(ends, a)], b + shifts[bisect_right(ends, b)]) for a, b in spans)

    def reworded(old: Argument) -> Argument:
        if old.spans:
            return Argument.at(text, old.role, moved(old.spans), old.type, moved(old.mentions))
        return replace(old, text=phrases.get(old.text, old.text), mentions=moved(old.mentions))

    phrases: dict[str | None, str] = {
        phrase: text[slice(*new)]
        for (phrase, old), new in zip(places.items(), moved(places.values()), strict=True)
        if text[slice(*new)] != record.text[slice(*old)]
    }
    objects = tuple(replace(item, arguments=tuple(map(reworded, item.arguments))) for item in record.objects)
    return replace(record, text=text, objects=objects, tokens=record.tokens and moved(record.tokens))
