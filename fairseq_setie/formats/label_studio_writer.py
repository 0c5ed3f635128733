"""Writing `label-studio`: a JSON array of tasks, each with its objects as a prediction."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import fmean

from ..records import Record
from .reading import Fields
from .regions import Graph, GraphWriter, Link, scored
from .writing import counting_attributes, write_text

_NAMES = {"from_name": "label", "to_name": "text"}
"""The names of the <Labels> and the <Text> in Label Studio's templates for entities and for relations."""


def write(records: Iterable[Record], path: Path | None) -> None:
    graphs, records = GraphWriter("Label Studio"), counting_attributes(records, "label-studio")
    write_text(_array(_task(record, graphs.graph(record)) for record in records), path)
    graphs.warn()


def _array(tasks: Iterable[Fields]) -> Iterator[str]:
    yield "["
    for number, task in enumerate(tasks):
        yield f"{',' if number else ''}\n{json.dumps(task, ensure_ascii=False)}"
    yield "\n]\n"


def _task(record: Record, graph: Graph) -> Fields:
    scores = [item.score for item in record.objects if item.score is not None]
    results = [*_regions(graph, record.text), *_relations(graph)]
    prediction = {"model_version": "setie", **scored(fmean(scores) if scores else None), "result": results}
    return {"data": _data(record), "predictions": [prediction]}


def _data(record: Record) -> Fields:
    """The fields of `meta` stand beside the text, where a project can show them, unless a name is taken."""
    data, meta = {"id": record.id, "text": record.text}, record.meta
    if isinstance(meta, dict) and meta.keys().isdisjoint({"text", "meta"}) and meta.get("id", record.id) == record.id:
        return data | meta
    return data if meta is None else data | {"meta": meta}


def _regions(graph: Graph, text: str) -> Iterator[Fields]:
    for index, (((start, end), label), score) in enumerate(graph.regions.items()):
        value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
        yield {"id": f"r{index}", "type": "labels", **_NAMES, "value": value, **scored(score)}


def _relations(graph: Graph) -> Iterator[Fields]:
    """One arrow for each head and tail, with all their labels, since the editor drops a second."""
    arrows: dict[tuple[int, int], list[Link]] = defaultdict(list)
    for link in graph.links:
        arrows[link.head, link.tail].append(link)
    for (head, tail), links in arrows.items():
        ends = {"from_id": f"r{head}", "to_id": f"r{tail}", "direction": "right"}
        score = max((link.score for link in links if link.score is not None), default=None)
        yield {"type": "relation", **ends, "labels": list(dict.fromkeys(link.label for link in links)), **scored(score)}
