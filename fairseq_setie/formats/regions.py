"""What annotation tools hold: labelled spans, called regions, and labelled links between them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..records import ENTITY, EVENT, RELATION, Argument, Object, Record, Span
from .building import HEAD, TAIL, entity
from .faults import FaultCounter

ROLE = "role:"
"""Starts the label of a region that is no entity, only a relation's argument: `role:aspect`."""


class Region(NamedTuple):
    span: Span
    label: str


class Link(NamedTuple):
    head: int
    tail: int
    """Indices of regions."""
    label: str
    score: float | None


class Graph(NamedTuple):
    regions: dict[Region, float | None]
    """Each region's score."""
    links: list[Link]


class GraphWriter:
    """Turns records into graphs for `tool`, and counts what a graph cannot hold."""

    def __init__(self, tool: str) -> None:
        self._lost = FaultCounter(
            f"objects left out, since {tool} holds no event, and no argument that is implicit or not one span"
        )
        self._renamed = FaultCounter(f"roles left out, since {tool} has only the entity's type for them")

    def graph(self, record: Record) -> Graph:
        kept = [item for item in record.objects if item.kind != EVENT and all(map(_has_one_span, item.arguments))]
        self._lost.add(f"record {record.id}", len(record.objects) - len(kept))
        regions = {Region(item.arguments[0].spans[0], item.label): item.score for item in kept if item.kind == ENTITY}
        labels = dict(reversed(regions))
        indices = {region: index for index, region in enumerate(regions)}

        def index_of(argument: Argument, usual_role: str) -> int:
            (span,) = argument.spans
            type = argument.type or (labels.get(span) if argument.role == usual_role else None)
            self._renamed.add(f"record {record.id}", bool(type) and argument.role != usual_role)
            regions.setdefault(region := Region(span, type or ROLE + argument.role), None)
            return indices.setdefault(region, len(indices))

        links = [
            Link(index_of(item.arguments[0], HEAD), index_of(item.arguments[1], TAIL), item.label, item.score)
            for item in kept
            if item.kind == RELATION
        ]
        return Graph(regions, links)

    def warn(self) -> None:
        self._lost.warn()
        self._renamed.warn()


def _has_one_span(argument: Argument) -> bool:
    return len(argument.spans) == 1


def scored(score: float | None) -> dict[str, float]:
    """The field that holds `score`, if there is one."""
    return {} if score is None else {"score": score}


ReadRegion = tuple[Any, Argument, float | None]
"""A region of a file: its id, an argument with its label as the type, and its score."""
ReadLink = tuple[Any, Any, str, float | None]
"""A link of a file: the ids of its head and its tail, its label and its score."""


class GraphReader:
    """Turns the regions and links of `file` into objects, and counts the regions that give none."""

    def __init__(self, file: str) -> None:
        self._idle = FaultCounter(f"{file}: regions left out, since they have no entity's label and no relation")

    def objects(self, id: str, regions: Iterable[ReadRegion], links: Iterable[ReadLink]) -> tuple[Object, ...]:
        """The objects of the record `id`. Of the regions that share an id, a link takes the first."""
        entities, by_id, unused = [], dict[Any, Argument](), set()
        for key, argument, score in regions:
            by_id.setdefault(key, argument)
            if argument.type and not argument.type.startswith(ROLE):
                entities.append(replace(entity(argument), score=score))
            else:
                unused.add(key)
        relations = []
        for head, tail, label, score in links:
            relations.append(Object(RELATION, label, (_end(by_id, head, HEAD), _end(by_id, tail, TAIL)), score))
            unused -= {head, tail}
        self._idle.add(f"record {id}", len(unused))
        return (*entities, *relations)

    def warn(self) -> None:
        self._idle.warn()


def _end(regions: Mapping[Any, Argument], key: Any, usual_role: str) -> Argument:
    if key is None or key not in regions:
        raise ValueError(f"a relation's {usual_role} is {key!r:.60}, and no span of this text has that id")
    argument = regions[key]
    if argument.type and argument.type.startswith(ROLE):
        return replace(argument, role=argument.type.removeprefix(ROLE) or usual_role, type=None)
    return replace(argument, role=usual_role)


def meta_of(fields: Mapping[str, Any], *read: str) -> Any:
    """The user's own fields, which are those not `read`. If the only one is `meta`, its value."""
    own = {name: value for name, value in fields.items() if name not in read}
    return own["meta"] if list(own) == ["meta"] else own or None
