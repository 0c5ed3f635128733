"""`rebel`: REBEL's pre-training corpus: `text`, and `triples` of a subject, a predicate and an object."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..records import RELATION, Argument, Object, Record
from .building import HEAD, TAIL, agrees
from .faults import FaultCounter
from .reading import Fields, field, integers, optional, parse_json
from .unread import Known

_TERM = Known("surfaceform boundaries type uri annotator")
_TRIPLE = Known("sentence_id dependency_path confidence annotator", subject=_TERM, predicate=_TERM, object=_TERM)
_KNOWN = Known("id docid title uri text", triples=_TRIPLE)


def read(path: Path) -> Iterator[Record]:
    """Read the corpus. A program annotated it, so text that differs from its offsets gives a warning, not an error."""
    differing = FaultCounter(f"{path}: surface forms that differ from the text at their boundaries, which was used")
    yield from parse_json(path, partial(_parse, differing), _KNOWN, id_field="docid")
    differing.warn()


def _parse(differing: FaultCounter, fields: Fields, id: str) -> Record:
    text = field(fields, "text", str)

    def argument(role: str, entity: Fields) -> Argument:
        boundaries, type = entity.get("boundaries"), optional(entity, "type", str) or None
        if not boundaries:
            return Argument(role, text=field(entity, "surfaceform", str) or None, type=type)
        if not integers(boundaries) or len(boundaries) != 2:
            raise ValueError(f"'boundaries' must be [start, end], not {boundaries!r}")
        placed = Argument.at(text, role, [(boundaries[0], boundaries[1])], type)
        if not agrees(placed, optional(entity, "surfaceform", str)):
            differing.add(f"record {id}")
        return placed

    def relation(triple: Fields) -> Object:
        head, predicate, tail = (field(triple, name, dict) for name in ("subject", "predicate", "object"))
        label = predicate.get("surfaceform") or predicate["uri"]
        return Object(RELATION, label, (argument(HEAD, head), argument(TAIL, tail)))

    return Record(id, text, tuple(map(relation, field(fields, "triples", list))))
