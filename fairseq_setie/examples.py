"""From a gold record to training examples: its windows, each with the units of the objects that it holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from random import Random

from .blueprint import Blueprint
from .records import ENTITY, Argument, Object, Record, Span
from .sampling import Unit
from .sources import Source
from .targets import in_reference_order
from .targets.grammar import Mention
from .targets.text import gap
from .words import occurrences

CUT = "spans that cut a word, which was split there"
WIDENED = "spans that cut a subword, and were widened"
AMBIGUOUS = "arguments without offsets that occur more than once, and were placed nearest the others"
IMPLICIT = "implicit arguments, with neither text nor offsets"
UNKNOWN = "subwords that the tokenizer lacks, and the model cannot tell apart"
REPEATED = "entities without offsets that occur more than once, and were placed at each occurrence"
NO_PASSAGE = "windows that got no passage, as none was found or --context left no room"
LEFT_OUT = "objects that count as gold but cannot be learnt or found, because of "


@dataclass
class Example:
    source: Source
    objects: list[Object]
    units: list[Unit]

    @property
    def cuts(self) -> set[str]:
        """The kinds of place at which its spans cut a word."""
        edges = {edge for item in self.objects for each in item.arguments for span in each.spans for edge in span}
        return {kind for position, kind in self.source.inner.items() if self.source.starts[position] in edges}


def examples_of(record: Record, blueprint: Blueprint, seed: str, notes: Counter[str]) -> list[Example]:
    """Whatever had to be changed or left out is counted in `notes`."""
    sources, kinds = list(blueprint.sources(record)), blueprint.schema.kinds
    notes[UNKNOWN] += sum(source.ids[: source.own].count(blueprint.subwords.specials.unk) for source in sources)
    held: list[list[Object]] = [[] for _ in sources]
    notes[NO_PASSAGE] += sum(source.own == len(source.ids) for source in sources if blueprint.context)
    for gold in _at_each_occurrence(record, notes) if ENTITY in kinds else record.objects:
        if gold.kind not in kinds:
            continue
        notes[IMPLICIT] += sum(argument.implicit for argument in gold.arguments)
        if (item := _placed(gold, record, notes)) is None:
            notes[LEFT_OUT + "an argument that does not occur in the text, in that spelling and case"] += 1
        elif obstacle := blueprint.target.obstacle(item):
            notes[LEFT_OUT + obstacle] += 1
        elif home := next(_homes(item, sources), None):
            index, places = home
            arguments = (_snapped(*each, sources[index], notes) for each in zip(item.arguments, places, strict=True))
            held[index].append(Object(item.kind, item.label, tuple(arguments)))
        else:
            notes[LEFT_OUT + "arguments that no single window holds"] += 1
    random, examples = Random(seed), []
    for source, objects in zip(sources, map(in_reference_order, held), strict=True):
        kept = list(blueprint.target.compatible(objects))
        notes[LEFT_OUT + "an overlap with another, which needs --target pointer"] += len(objects) - len(kept)
        examples.append(Example(source, kept, blueprint.target.units(kept, source, random)))
    return examples


def _at_each_occurrence(record: Record, notes: Counter[str]) -> Iterator[Object]:
    """The objects, with an entity that has only text wherever that stands outside a longer entity."""
    places = {
        item: item.arguments[0].spans or occurrences(item.arguments[0].text or "", record)
        for item in record.objects
        if item.kind == ENTITY
    }
    taken = set(chain(*places.values()))
    for item in record.objects:
        free = []
        if item.kind == ENTITY and not item.arguments[0].spans:
            free = [a for a in places[item] if not any(b != a and b[0] <= a[0] and a[1] <= b[1] for b in taken)]
            notes[REPEATED] += len(free) > 1
        yield from [replace(item, arguments=(replace(item.arguments[0], spans=(span,)),)) for span in free] or [item]


def _placed(item: Object, record: Record, notes: Counter[str]) -> Object | None:
    """`item` with spans for the arguments that had only text, or None if that text is nowhere."""
    if all(argument.spans or argument.implicit for argument in item.arguments):
        return item
    places = {
        index: [argument.spans] if argument.spans else [(span,) for span in occurrences(argument.text or "", record)]
        for index, argument in enumerate(item.arguments)
        if not argument.implicit
    }
    if not all(places.values()):
        return None
    notes[AMBIGUOUS] += sum(len(mentions) > 1 for mentions in places.values())

    def around(anchor: Mention) -> list[Mention]:
        return [anchor, *(min(mentions, key=lambda m: (m == anchor, gap(anchor, m))) for mentions in others)]

    anchors, *others = places.values()
    chosen = min(map(around, anchors), key=lambda group: sum(gap(group[0], mention) for mention in group[1:]))
    arguments = list(item.arguments)
    for index, mention in zip(places, chosen, strict=True):
        arguments[index] = replace(arguments[index], spans=mention)
    return replace(item, arguments=tuple(arguments))


def _homes(item: Object, sources: list[Source]) -> Iterator[tuple[int, list[Mention]]]:
    """Each window that holds a mention of every argument, with the first such mentions."""
    for index, source in enumerate(sources):
        places = []
        for argument in item.arguments:
            mentions = (argument.spans, *((span,) for span in argument.mentions))
            trimmed = (tuple(_trimmed(span, source.text) for span in mention) for mention in mentions)
            place = next((mention for mention in trimmed if all(map(source.holds, mention))), None)
            if place is None:
                break
            places.append(place)
        else:
            yield index, places


def _trimmed(span: Span, text: str) -> Span:
    """`span` without white space at its edges, unless it holds nothing else."""
    covered = text[span[0] : span[1]]
    start = span[0] + covered.find(stripped := covered.strip())
    return (start, start + len(stripped)) if stripped else span


def _snapped(argument: Argument, place: Mention, source: Source, notes: Counter[str]) -> Argument:
    spans = []
    for span in place:
        first, last = source.cover(span)
        spans.append(source.span(first, last))
        notes[WIDENED] += spans[-1] != span
        notes[CUT] += first in source.inner or last + 1 in source.inner
    return Argument.at(source.text, argument.role, spans, argument.type)
