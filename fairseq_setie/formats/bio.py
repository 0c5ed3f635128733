"""BIO tags, and their relatives IOB1, BIOES, BILOU and BMES."""

import re
from collections.abc import Iterable, Sequence

from ..records import ENTITY

OUTSIDE, UNLABELLED = "O", "_"
TAG = re.compile(r"O|_|[BIESLUM]-.+|[BI]")

Chunk = tuple[int, int, str]
"""An entity's first word, its last word and its label."""


def marks_ends(tags: Iterable[str]) -> bool:
    """Whether `tags`, all those of a file, are of a scheme that marks where entities end, as BIOES does."""
    return any(tag[0] in "ESLUM" for tag in tags)


def decode(tags: Sequence[str], strict: bool = False, needs_end: bool = False) -> list[Chunk]:
    """The entities that `tags` mark. A bare B or I has the label "entity".

    A tag that continues nothing, as in `O I-X` or `B-X I-Y`, starts an entity as it does for conlleval,
    unless `strict` (IOB2). With `needs_end`, an entity counts only if its last tag ends it (strict BIOES).
    """
    chunks: list[Chunk] = []
    unfinished = None
    for index, tag in enumerate(tags):
        prefix, label = tag[0], tag[2:] or ENTITY
        continues = prefix in "IMEL"
        if continues and label == unfinished:
            chunks[-1] = (chunks[-1][0], index, label)
        elif tag in (OUTSIDE, UNLABELLED) or (continues and strict):
            unfinished = None
            continue
        else:
            chunks.append((index, index, label))
        unfinished = label if prefix in "BIM" else None
    return [chunk for chunk in chunks if tags[chunk[1]][0] in "ESLU"] if needs_end else chunks


def encode(chunks: Sequence[Chunk], length: int) -> list[str]:
    """The IOB2 tags of `length` words, for entities that do not overlap."""
    tags = [OUTSIDE] * length
    for first, last, label in chunks:
        tags[first : last + 1] = [f"B-{label}", *[f"I-{label}"] * (last - first)]
    return tags
