"""From a gold record to training examples: its windows, each with the units of the objects that it holds."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from random import Random

from ..models.config import ModelConfig
from ..records import ENTITY, Argument, Object, Record
from ..targets import in_reference_order
from ..targets.grammar import Mention
from ..targets.units import Example
from ..text.sources import Source
from ..text.words import trimmed_span
from .placing import Placing

CUT = "spans that cut a word, which was split there"
WIDENED = "spans that cut a subword, and were widened"
AMBIGUOUS = "arguments without offsets that occur more than once, and were placed nearest the others"
IMPLICIT = "implicit arguments, with neither text nor offsets"
UNKNOWN = "subwords that the tokenizer lacks, and the model cannot tell apart"
REPEATED = "entities without offsets that occur more than once, and were placed at each occurrence"
NO_PASSAGE = "windows that got no passage, as none was found or --context left no room"
UNLEARNT = "attributes that are neither learnt nor scored, as training lacks them or --target is not spans or pointer"
LEFT_OUT = "objects that count as gold but cannot be learnt or found, because of "
NO_WINDOW = "arguments that no single window holds"


def examples_of(record: Record, config: ModelConfig, seed: str, notes: Counter[str]) -> list[Example]:
    """An example for each window of `record`. Whatever had to be changed or left out is counted in `notes`."""
    sources, kinds = list(config.windowing.sources(record)), config.schema.kinds
    notes[UNKNOWN] += sum(source.ids[: source.own].count(config.tokenizer.specials.unk) for source in sources)
    held: list[list[Object]] = [[] for _ in sources]
    notes[NO_PASSAGE] += sum(source.own == len(source.ids) for source in sources if config.context)
    placing, starts = Placing(record), [source.core[0] for source in sources]
    for gold, copies in Counter(item for item in record.objects if item.kind in kinds).items():
        noted: Counter[str] = Counter()
        known = config.schema.attributes_of(gold.kind)
        attributes = {name: value for name, value in gold.attributes.items() if name in known}
        noted[UNLEARNT] += len(gold.attributes) - len(attributes)
        for item in _placed(gold, placing, noted):
            if obstacle := config.target.obstacle(item):
                noted[LEFT_OUT + obstacle] += 1
            elif home := _home(item, sources, starts):
                index, places = home
                pairs = zip(item.arguments, places, strict=True)
                arguments = tuple(_snapped(*pair, sources[index], noted) for pair in pairs)
                for each in _holders(index, places, sources):
                    held[each].append(Object(item.kind, item.label, arguments, attributes=attributes))
            else:
                noted[LEFT_OUT + NO_WINDOW] += 1
        for note, count in noted.items():
            notes[note] += copies * count
    random, examples = Random(seed), []
    for source, objects in zip(sources, map(in_reference_order, held), strict=True):
        kept = list(config.target.compatible(objects))
        notes[LEFT_OUT + config.target.clash] += len(set(objects) - set(kept))
        examples.append(Example(source, kept, config.target.units(kept, source, random)))
    return examples


def examples_with_ids(records: Iterable[Record], config: ModelConfig) -> Iterator[tuple[str, Example]]:
    """Yield (record id, example) for the examples of all `records`."""
    return ((record.id, each) for record in records for each in examples_of(record, config, record.id, Counter()))


def _placed(item: Object, placing: Placing, notes: Counter[str]) -> list[Object]:
    """Give spans to the arguments of `item` that have only text.

    The result is empty if one does not occur in the text. An entity gives one object for each occurrence.
    """
    notes[IMPLICIT] += sum(argument.implicit for argument in item.arguments)
    counts = [placing.count(argument) for argument in item.arguments]
    if not all(counts):
        notes[LEFT_OUT + "an argument that does not occur in the text, in that spelling and case"] += 1
        return []
    if item.kind == ENTITY and not item.arguments[0].spans and (entities := placing.at_each_occurrence(item)):
        notes[REPEATED] += len(entities) > 1
        return entities
    notes[AMBIGUOUS] += sum(count > 1 for count in counts)
    return [placing.together(item)]


def _home(item: Object, sources: list[Source], starts: list[int]) -> tuple[int, list[Mention]] | None:
    """The index of the first window that holds a mention of every argument and would report them, and those mentions.

    `starts` has the offset at which the core of each of `sources` starts.
    """
    if not sources:
        return None

    def by_window(argument: Argument) -> Iterator[tuple[int, Mention]]:
        for mention in reversed((argument.spans, *((span,) for span in argument.mentions))):
            trimmed = tuple(trimmed_span(span, sources[0].text) for span in mention)
            nearest = bisect_right(starts, trimmed[0][0]) - 1
            yield from ((index, trimmed) for index in _holders(nearest, [trimmed], sources))

    places = [dict(by_window(argument)) if argument.spans else None for argument in item.arguments]
    windows = [set(each) for each in places if each is not None] or [{0}]  # an implicit argument is in any window
    for index in sorted(set.intersection(*windows)):
        mentions = [each[index] if each else () for each in places]
        arguments = (replace(each, spans=spans) for each, spans in zip(item.arguments, mentions, strict=True))
        if sources[index].owned([replace(item, arguments=tuple(arguments))]):
            return index, mentions
    return None


def _holders(index: int, places: list[Mention], sources: list[Source]) -> list[int]:
    """Of a window and its neighbours, those that hold all of `places`. Each learns the object: it sees no core."""
    if not (spans := [span for place in places for span in place]):
        return [index]
    near = range(max(0, index - 2), min(index + 3, len(sources)))
    return [each for each in near if all(map(sources[each].holds, spans))]


def _snapped(argument: Argument, place: Mention, source: Source, notes: Counter[str]) -> Argument:
    """`argument` at `place`, with each span widened to the nearest edges that the model can point at."""
    spans = []
    for span in place:
        first, last = source.cover(span)
        spans.append(source.span(first, last))
        notes[WIDENED] += spans[-1] != span
        notes[CUT] += first in source.inner or last + 1 in source.inner
    return Argument.at(source.text, argument.role, spans, argument.type)
