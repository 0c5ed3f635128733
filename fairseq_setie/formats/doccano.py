"""`doccano`: a sequence labelling project's JSON lines: `text` with `label`, or with `entities` and `relations`.

doccano's offsets are JavaScript's: they count UTF-16 units, of which an emoji has two. A project can count graphemes
instead, and a script that writes such a file usually counts characters. The file does not say which.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import regex

from ..io.files import name_of
from ..records import MENTION, Argument, Record, Span
from ..text.words import split_words
from .building import confirmed
from .faults import FaultCounter
from .reading import Fields, field, optional, parse_json, score_of
from .regions import Graph, GraphReader, GraphWriter, ReadRegion, meta_of, scored
from .writing import counting_attributes, write_text

_SPANS = "entities", "label", "labels"


def read(path: Path) -> Iterator[Record]:
    file = name_of(path)
    graphs = GraphReader(file)
    recounted = FaultCounter(f"{file}: texts whose offsets fit as characters or graphemes, and not as UTF-16 units")
    stale = FaultCounter(f"{file}: relations left out, since only spans under 'entities' have ids to point at")

    def parse(fields: Fields, id: str) -> Record:
        text_field = "data" if "text" not in fields and "data" in fields else "text"  # as some versions export it
        text, spans_field = field(fields, text_field, str), _spans_field(fields)
        items = [_as_object(item) for item in optional(fields, spans_field, list)]
        spans, is_usual = _in_characters(text, items)
        recounted.add(f"record {id}", not is_usual)
        regions = [_region(text, span, item) for span, item in zip(spans, items, strict=True)]
        relations = optional(fields, "relations", list)
        if spans_field != "entities":  # a project without relations keeps imported ones as metadata
            stale.add(f"record {id}", len(relations))
            relations = []
        links = [(each["from_id"], each["to_id"], each["type"], score_of(each)) for each in relations]
        meta = meta_of(fields, "id", text_field, spans_field, "relations", "Comments")
        return Record(id, text, graphs.objects(id, regions, links), meta=meta)

    yield from parse_json(path, parse, known=None)
    for counter in recounted, stale, graphs:
        counter.warn()


def _spans_field(fields: Fields) -> str:
    match [name for name in _SPANS if isinstance(fields.get(name), list)]:
        case [name]:
            return name
        case []:
            raise ValueError("there is no list of spans under 'label' or 'entities'; is the format right?")
        case names:
            raise ValueError(f"there are spans under both {names[0]!r} and {names[1]!r}; keep only the ones to read")


def _as_object(item: Any) -> Fields:
    match item:
        case dict():
            return item
        case [start, end, label]:
            return {"start_offset": start, "end_offset": end, "label": label}
    raise ValueError(f"expected a span as [start, end, label], not {item!r:.60}; is this a sequence labelling project?")


def _region(text: str, span: Span, item: Fields) -> ReadRegion:
    argument = Argument.at(text, MENTION, [span], field(item, "label", str))
    return item.get("id"), confirmed(argument, optional(item, "text", str)), score_of(item)


def _in_characters(text: str, items: Sequence[Fields]) -> tuple[list[Span], bool]:
    """The spans of `items`, and whether they were taken for UTF-16 units.

    Another way of counting is taken only if more spans fit it. A span fits if it covers its recorded text or, without
    one, whole words.
    """
    spans = [(field(item, "start_offset", int), field(item, "end_offset", int)) for item in items]
    if not spans or (text.isascii() and "\r" not in text):  # all ways agree
        return spans, True
    edges = set(chain.from_iterable(split_words(text)))

    def fits(span: Span, item: Fields) -> bool:
        return text[span[0] : span[1]] == item["text"] if item.get("text") else edges.issuperset(span)

    readings = [_moved(spans, places) for places in _countings(text)]
    best = max(filter(None, readings), key=lambda reading: sum(map(fits, reading, items, strict=True)), default=spans)
    return best, best == readings[0]


def _countings(text: str) -> Iterator[dict[int, int]]:
    """For UTF-16 units, characters and graphemes, the index in `text` that each offset stands for."""
    yield {offset: index for index, offset in enumerate(_utf16_offsets(text))}
    yield {index: index for index in range(len(text) + 1)}
    yield dict(enumerate([0, *(grapheme.end() for grapheme in regex.finditer(r"\X", text))]))


def _moved(spans: Sequence[Span], places: dict[int, int]) -> list[Span] | None:
    """`spans` in characters, or None if one cannot have been counted in this way."""
    if not all(offset in places for offset in chain.from_iterable(spans)):
        return None
    return [(places[start], places[end]) for start, end in spans]


def _utf16_offsets(text: str) -> list[int]:
    """The offset of each character of `text`, and of its end."""
    return list(accumulate((1 + (character > "\uffff") for character in text), initial=0))


def write(records: Iterable[Record], path: Path | None) -> None:
    graphs, records = GraphWriter("doccano"), counting_attributes(records, "doccano")
    write_text((_line(record, graphs.graph(record)) for record in records), path)
    graphs.warn()


def _line(record: Record, graph: Graph) -> str:
    offsets = _utf16_offsets(record.text)
    entities = [
        {"id": index, "start_offset": offsets[start], "end_offset": offsets[end], "label": label}
        | {"text": record.text[start:end], **scored(score)}
        for index, (((start, end), label), score) in enumerate(graph.regions.items())
    ]
    relations = [
        {"id": index, "from_id": link.head, "to_id": link.tail, "type": link.label, **scored(link.score)}
        for index, link in enumerate(graph.links)
    ]
    # doccano reads the lines into a table, so each has the same fields.
    fields = {"id": record.id, "text": record.text, "entities": entities, "relations": relations, "meta": record.meta}
    return json.dumps(fields, ensure_ascii=False) + "\n"
