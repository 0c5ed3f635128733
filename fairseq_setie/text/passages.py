"""Appending retrieved passages to a source, and linking words of the text to the passages about them."""

from itertools import takewhile

from ..errors import SetieError
from ..records import Record
from .sources import Source
from .tokenizer import Tokenizer
from .words import split_words

BUDGET = 256
"""The default length of a source with its context, in subwords."""
_LONGEST_WORD = 64


def append_context(source: Source, record: Record, tokenizer: Tokenizer, length: int, linked: bool) -> None:
    """Append the record's passages to `source`, up to `length` ids in all, each followed by end-of-sequence.

    With `linked`, also fill `source.links`. Raises `SetieError` if the record has no context.
    """
    if record.context is None:
        raise SetieError(
            f"record {record.id} has no context, which this model reads; "
            "give an index to retrieve it from, or records from `setie retrieve`"
        )
    first, last = source.core
    for passage in record.context:
        if "within" in passage and not (passage["within"][0] < last and first < passage["within"][1]):
            continue
        if (room := length - 1 - len(source.ids)) < 1:
            return
        text, words = passage["text"][: _LONGEST_WORD * room], {}
        for start, end in split_words(text):
            if len(source.ids) < length - 1:
                words[len(source.ids)] = word = text[start:end]
                source.ids += tokenizer.word(word).ids
        source.ids[length - 1 :] = []
        source.ids.append(tokenizer.specials.eos)
        if linked:
            source.links = _opening(source, words) | source.links


def _opening(source: Source, passage: dict[int, str]) -> dict[int, int]:
    """Link the longest run of the source's words that `passage` starts with, which is usually its title.

    `passage` maps positions to words. The result maps the position of each word of the run to that in the passage.
    """
    starts = source.start_positions
    own = [source.text[slice(*source.span(*each))].casefold() for each in zip(starts, source.ends, strict=True)]
    theirs = [word.casefold() for word in passage.values()]
    runs = [sum(takewhile(bool, map(_alike, own[first:], theirs, strict=False))) for first in range(len(own))]
    first = runs.index(longest := max(runs))
    return dict(zip(starts[first : first + longest], passage, strict=False))


def _alike(one: str, other: str) -> bool:
    """Whether two words are equal or, if `other` has four or more letters, differ by one typo."""
    if one == other or len(other) < 4:
        return one == other
    from Levenshtein import distance  # which the light install leaves out

    edits = distance(one, other, score_cutoff=2)  # a swap of two letters counts as two
    return edits == 1 or (edits == 2 and sorted(one) == sorted(other))
