"""`prodigy`: the output of `prodigy db-out`: `text`, `spans`, `relations` and the annotator's `answer`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..io.files import name_of
from ..records import MENTION, Argument, Record, Span
from .building import are_in_order, confirmed, entity, relation
from .faults import FaultCounter
from .reading import Fields, field, optional, parse_json
from .unread import Known

_SPAN = Known("start end label text token_start token_end type answer source pattern score input_hash")
_KNOWN = Known(
    "id text tokens meta answer _input_hash _task_hash _session_id _annotator_id _view_id _timestamp _is_binary",
    spans=_SPAN,
    relations=Known("head child label color answer", head_span=_SPAN, child_span=_SPAN),
)


def read(path: Path, unannotated: bool = False, annotated: bool = True) -> Iterator[Record]:
    """Read each accepted task as a record, if `annotated`. With `unannotated`, read the others as empty ones."""
    file, seen = name_of(path), set[int]()
    refused = FaultCounter(f"{file}: tasks left out, since they were rejected or ignored")
    wrong = FaultCounter(f"{file}: spans and relations left out, since they were rejected or ignored")
    binary = FaultCounter(f"{file}: answers to a yes-or-no question, which may mark only some of a text's entities")
    repeated = FaultCounter(f"{file}: further answers for the same text, each of which is a record")

    def accepted(fields: Fields, name: str, id: str) -> list[Fields]:
        kept = list(filter(_is_accepted, listed := optional(fields, name, list)))
        wrong.add(f"record {id}", len(listed) - len(kept))
        return kept

    def parse(fields: Fields, id: str) -> list[Record]:
        text = field(fields, "text", str)
        record = Record(id, text, tokens=_tokens(fields, text), meta=fields.get("meta") or None)
        if not _is_accepted(fields):
            refused.add(f"record {id}", not unannotated)
            return [record] if unannotated else []
        if not annotated:
            return []
        binary.add(f"record {id}", bool(fields.get("_is_binary")) or fields.get("_view_id") == "ner")
        repeated.add(f"record {id}", hash(text) in seen)
        seen.add(hash(text))
        entities = (entity(_argument(span, text)) for span in accepted(fields, "spans", id))
        relations = (
            relation(each["label"], _argument(each["head_span"], text), _argument(each["child_span"], text))
            for each in accepted(fields, "relations", id)
        )
        return [replace(record, objects=(*entities, *relations))]

    yield from parse_json(path, parse, _KNOWN)
    for counter in refused, wrong, binary, repeated:
        counter.warn()


def _is_accepted(fields: Fields) -> bool:
    answer = optional(fields, "answer", str) or "accept"
    if answer not in ("accept", "reject", "ignore"):
        raise ValueError(f"'answer' must be accept, reject or ignore, not {answer!r:.60}")
    return answer == "accept"


def _argument(fields: Fields, text: str) -> Argument:
    argument = Argument.at(text, MENTION, [_span(fields)], optional(fields, "label", str) or None)
    return confirmed(argument, optional(fields, "text", str))


def _span(fields: Fields) -> Span:
    return field(fields, "start", int), field(fields, "end", int)


def _tokens(fields: Fields, text: str) -> tuple[Span, ...] | None:
    """The tokens that were annotated, unless they overlap, as word pieces may. Blank ones are no words."""
    tokens = tuple(span for span in map(_span, optional(fields, "tokens", list)) if text[slice(*span)].strip())
    return tokens if tokens and are_in_order(tokens, text) else None
