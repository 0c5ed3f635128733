"""Helpers with which readers build objects and arguments from token indices."""

from collections.abc import Iterable, Sequence
from itertools import chain, groupby

from ..records import ENTITY, MENTION, RELATION, Argument, Object, Span, Tokenised

HEAD, TAIL = "head", "tail"
ASPECT, OPINION = "aspect", "opinion"


def entity(mention: Argument) -> Object:
    """An entity at the place of `mention`, labelled with its type."""
    return Object(ENTITY, mention.type or "", (Argument(MENTION, mention.spans, mention.text),))


def relation(label: str, head: Argument, tail: Argument) -> Object:
    return Object(RELATION, label, (_in_role(HEAD, head), _in_role(TAIL, tail)))


def quad(aspect: Argument, category: str, polarity: str, opinion: Argument) -> Object:
    """A sentiment quad: a relation whose label is the polarity, and whose attribute is the category."""
    return Object(RELATION, polarity, (aspect, opinion), attributes={"category": category})


def _in_role(role: str, argument: Argument) -> Argument:
    return Argument(role, argument.spans, argument.text, argument.type, argument.mentions)


def listed(words: Tokenised, role: str, indices: Sequence[int], type: str | None = None) -> Argument:
    """The argument made of the words at `indices`, with one span for each run of them."""
    if all(index == -1 for index in indices):
        return Argument(role, type=type)
    return Argument.at(words.text, role, [words.span(*run) for run in runs(indices)], type)


def between(words: Tokenised, role: str, first: int, last: int, type: str | None = None) -> Argument:
    """The argument from the word `first` to the word `last`, inclusive."""
    return Argument(role, type=type) if first == last == -1 else words.argument(role, first, last, type)


def sliced(words: Tokenised, role: str, start: int, end: int, type: str | None = None) -> Argument:
    """The argument from the word `start` up to the word `end`, exclusive."""
    if start == -1 and end in (-1, 0):
        return Argument(role, type=type)
    if not 0 <= start < end <= len(words.tokens):
        raise ValueError(
            f"[{start}, {end}] is no span of a text of {len(words.tokens)} tokens; "
            "offsets count tokens from 0, with an exclusive end"
        )
    return words.argument(role, start, end - 1, type)


def runs(indices: Iterable[int]) -> list[tuple[int, int]]:
    """The first and the last of each run of consecutive indices."""
    groups = groupby(enumerate(sorted(set(indices))), key=lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(group) for _, group in groups)]


def are_in_order(tokens: Iterable[Span], text: str) -> bool:
    """Whether `tokens` lie inside `text`, in order and without overlap."""
    edges = [0, *chain.from_iterable(tokens), len(text)]
    return edges == sorted(edges)


def agrees(argument: Argument, recorded: str) -> bool:
    """Whether the text that a file records beside the offsets is empty or matches, ignoring spacing and case."""
    if not recorded or argument.text is None:
        return True
    return "".join(recorded.casefold().split()) == "".join(argument.text.casefold().split())


def confirmed(argument: Argument, recorded: str) -> Argument:
    """Return `argument`, or raise `ValueError` if its text does not agree with `recorded`."""
    if not agrees(argument, recorded):
        raise ValueError(f"the offsets of {recorded!r} cover {argument.text!r}; one of the two is wrong")
    return argument
