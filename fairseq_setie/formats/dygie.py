"""`dygie`: DyGIE++'s documents, or the single sentences of EEQA. Each sentence is a record.

Offsets count tokens from the start of the document, with inclusive ends. Scores after a label are ignored.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..records import EVENT, MENTION, TRIGGER, Argument, Object, Record, Tokenised
from .building import entity, relation
from .reading import Fields, field, optional, parse_json, sentences


def read(path: Path) -> Iterator[Record]:
    return parse_json(path, _parse, id_field="doc_key")


def _parse(fields: Fields, id: str) -> list[Record]:
    if "sentences" not in fields and "sentence" in fields:
        sentence = _Sentence(Tokenised(field(fields, "sentence", list)), optional(fields, "s_start", int))
        return [sentence.record(id, *(optional(fields, name, list) for name in ("ner", "relation", "event")))]
    document = sentences(fields, "sentences")
    layers = [_layer(fields, name, len(document)) for name in ("ner", "relations", "events")]
    records, start = [], 0
    for number, (tokens, *annotations) in enumerate(zip(document, *layers, strict=True)):
        records.append(_Sentence(Tokenised(tokens), start).record(f"{id}-{number}", *annotations))
        start += len(tokens)
    return records


def _layer(fields: Fields, name: str, length: int) -> list[Any]:
    layer = optional(fields, name, list) or [[]] * length
    if len(layer) != length:
        raise ValueError(f"{name!r} needs a list for each of the {length} sentences, but has {len(layer)}")
    return layer


@dataclass
class _Sentence:
    words: Tokenised
    start: int

    def record(self, id: str, ner: list[Any], relations: list[Any], events: list[Any]) -> Record:
        labelled = [_labelled(row) for row in ner]
        types = {(first, last): type for first, last, type in reversed(labelled)}
        objects = [entity(self._argument(MENTION, *row)) for row in labelled]
        objects += [self._relation(row, types) for row in relations]
        return self.words.record(id, [*objects, *map(self._event, events)])

    def _relation(self, row: Any, types: dict[tuple[int, int], str]) -> Object:
        match row:
            case [int(a), int(b), int(c), int(d), str(label), *_]:
                head, tail = (self._argument(MENTION, *ends, types.get(ends)) for ends in [(a, b), (c, d)])
                return relation(label, head, tail)
        raise ValueError(f"expected a relation as [start, end, start, end, label], not {row!r}")

    def _event(self, rows: Any) -> Object:
        match rows:
            case [[int(first), str(label), *_], *others]:
                last = first
            case [[int(first), int(last), str(label), *_], *others]:
                pass
            case _:
                raise ValueError(f"an event must start with [index, label] or [start, end, label]: {rows!r}")
        arguments = [self._argument(role, start, end) for start, end, role in map(_labelled, others)]
        return Object(EVENT, label, (self._argument(TRIGGER, first, last), *arguments))

    def _argument(self, role: str, first: int, last: int, type: str | None = None) -> Argument:
        if first == last == -1:
            return Argument(role, type=type)
        end = self.start + len(self.words.tokens)
        if not self.start <= first <= last < end:
            raise ValueError(
                f"[{first}, {last}] is no span of its sentence, tokens {self.start} to {end - 1}; "
                "offsets count from the start of the document, with an inclusive end"
            )
        return self.words.argument(role, first - self.start, last - self.start, type)


def _labelled(row: Any) -> tuple[int, int, str]:
    match row:
        case [int(first), int(last), str(label), *_] if label:
            return first, last, label
    raise ValueError(f"expected [start, end, label], not {row!r}")
