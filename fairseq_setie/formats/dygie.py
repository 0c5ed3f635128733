"""`dygie`: DyGIE++'s documents, or the single sentences of EEQA. Each sentence is a record.

Offsets count tokens from the start of the document, with inclusive ends.
DyGIE++ and PURE write their predictions into a copy of the input, as `predicted_ner` and so on.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..io.files import name_of
from ..records import EVENT, MENTION, TRIGGER, Argument, Object, Record, Tokenised
from .building import entity, relation
from .faults import FaultCounter
from .reading import Fields, field, optional, parse_json, sentences
from .unread import Known

_PREDICTED, _FAILED = "predicted_", "_FAILED_PREDICTION"
_KNOWN = Known(f"id doc_key dataset sentences sentence sentence_start _sentence_start s_start {_FAILED}")


def read(path: Path) -> Iterator[Record]:
    """Read the annotations. A file that also holds predictions is refused, since either could be meant."""

    def parse(fields: Fields, id: str) -> list[Record]:
        if _has_predictions(fields):
            raise ValueError(
                "this file has predicted_ fields, which may stand beside a copy of gold; "
                "pass --format dygie-predicted to read them, or --format dygie-gold to read the others"
            )
        return _parse(fields, id)

    return parse_json(path, parse, _KNOWN, id_field="doc_key")


def read_gold(path: Path) -> Iterator[Record]:
    """The annotations, whether or not there are predictions beside them."""
    return parse_json(path, _parse, _KNOWN, id_field="doc_key")


def read_predicted(path: Path) -> Iterator[Record]:
    """The `predicted_` fields alone. In a file without any, the usual fields are the predictions."""
    failed = FaultCounter(f"{name_of(path)}: documents on which DyGIE++ failed, which have no predictions")
    seen: set[bool] = set()

    def parse(fields: Fields, id: str) -> list[Record]:
        seen.add(predicted := _has_predictions(fields))
        if len(seen) > 1:
            raise ValueError("only some documents have predicted_ fields; give the others empty ones")
        failed.add(id, bool(fields.get(_FAILED)))
        return _parse(fields, id, predicted)

    yield from parse_json(path, parse, _KNOWN, id_field="doc_key")
    failed.warn()


def _has_predictions(fields: Fields) -> bool:
    return _FAILED in fields or any(name.startswith(_PREDICTED) for name in fields)


def _parse(fields: Fields, id: str, predicted: bool = False) -> list[Record]:
    if "sentences" not in fields and "sentence" in fields:
        words, start = Tokenised(field(fields, "sentence", list)), optional(fields, "s_start", int)
        layers = _take(fields, ("ner", "relation", "event"), predicted)
        return [_Sentence(words, start, predicted).record(id, *layers.values())]
    document = sentences(fields, "sentences")
    layers = _take(fields, ("ner", "relations", "events"), predicted)
    by_sentence = (_by_sentence(layer, name, len(document)) for name, layer in layers.items())
    records, start = [], 0
    for number, (tokens, *annotations) in enumerate(zip(document, *by_sentence, strict=True)):
        records.append(_Sentence(Tokenised(tokens), start, predicted).record(f"{id}-{number}", *annotations))
        start += len(tokens)
    return records


def _take(fields: Fields, names: tuple[str, ...], predicted: bool) -> dict[str, list[Any]]:
    """Return the gold or the predicted fields of `names`, and remove both from `fields` so that neither is unread."""
    wanted = [_PREDICTED + name for name in names] if predicted else names
    layers = {name: optional(fields, name, list) for name in wanted}
    for name in names:
        fields.pop(name, None)
        fields.pop(_PREDICTED + name, None)
    return layers


def _by_sentence(layer: list[Any], name: str, length: int) -> list[Any]:
    if layer and len(layer) != length:
        raise ValueError(f"{name!r} needs a list for each of the {length} sentences, but has {len(layer)}")
    return layer or [[]] * length


@dataclass
class _Sentence:
    words: Tokenised
    start: int
    predicted: bool

    def record(self, id: str, ner: list[Any], relations: list[Any], events: list[Any]) -> Record:
        labelled = [_labelled(row) for row in ner]
        types = {(first, last): type for first, last, type in reversed(labelled)}
        objects = [entity(self._argument(MENTION, *row)) for row in labelled]
        objects += [self._relation(row, types) for row in relations]
        objects += map(self._event, events)
        if self.predicted:
            rows = [*ner, *relations, *(event[0] for event in events)]
            objects = [replace(item, score=_probability(row)) for item, row in zip(objects, rows, strict=True)]
        return self.words.record(id, objects)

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


def _probability(row: list[Any]) -> float | None:
    """The probability in a predicted row, if any: DyGIE++ puts a logit and a probability after the label."""
    match row:
        case [*_, str(), int() | float(), int() | float() as probability]:
            return probability
    return None


def _labelled(row: Any) -> tuple[int, int, str]:
    match row:
        case [int(first), int(last), str(label), *_] if label:
            return first, last, label
    raise ValueError(f"expected [start, end, label], not {row!r}")
