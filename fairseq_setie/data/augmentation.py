"""Making training text more like what people write: in lower case, with typos, and with sentences run together."""

from dataclasses import replace
from random import Random

from ..models.kind import Augmentation
from ..records import Argument, Object, Record, Span
from ..text.case import lowered
from ..text.words import words_of
from ..typos import misspelt


def augmented(record: Record, rates: Augmentation, random: Random) -> Record:
    """`record`, perhaps with typos and perhaps in lower case."""
    noisy = misspelt(record, rates.typos, random) if rates.typos else record
    return in_lower_case(noisy) if rates.lower_case and random.random() < rates.lower_case else noisy


def in_lower_case(record: Record) -> Record:
    def lower(item: Object) -> Object:
        arguments = (replace(each, text=each.text and lowered(each.text)) for each in item.arguments)
        return replace(item, arguments=tuple(arguments))

    return replace(record, text=lowered(record.text), objects=tuple(map(lower, record.objects)))


def joined(first: Record, second: Record) -> Record:
    """One record with the words and the objects of both. Their arguments must have spans or be implicit."""
    shift = len(first.text) + 1

    def moved(spans: tuple[Span, ...]) -> tuple[Span, ...]:
        return tuple((start + shift, end + shift) for start, end in spans)

    def later(argument: Argument) -> Argument:
        return replace(argument, spans=moved(argument.spans), mentions=moved(argument.mentions))

    objects = (replace(item, arguments=tuple(map(later, item.arguments))) for item in second.objects)
    tokens = (*words_of(first), *moved(tuple(words_of(second))))
    return replace(first, text=f"{first.text} {second.text}", objects=(*first.objects, *objects), tokens=tokens)
