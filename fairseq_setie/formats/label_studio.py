"""`label-studio`: the tasks of Label Studio's JSON export, or of a file to be imported."""

from collections.abc import Iterator
from pathlib import Path

from ..io.files import name_of
from ..records import MENTION, RELATION, Argument, Object, Record
from .building import confirmed
from .faults import FaultCounter
from .offsets import Marked, in_characters
from .reading import Fields, field, identifier, optional, parse_json, score_of
from .regions import GraphReader, ReadLink, ReadRegion, meta_of

_WAYS = {"right": [("from_id", "to_id")], "left": [("to_id", "from_id")]}
_WAYS["bi"] = _WAYS["right"] + _WAYS["left"]
"""For each direction of an arrow, the fields that hold the head and the tail of each of its relations."""


def read(path: Path, column: str | None = None, unannotated: bool = False, annotated: bool = True) -> Iterator[Record]:
    """Read each task as a record. Its text is the field `column` of its data, by default the obvious one.

    A task that nobody has annotated would pass for a text without objects, so it is read only with `unannotated`.
    Without `annotated`, the other tasks are left out.
    """
    tasks = _Tasks(name_of(path), column, unannotated, annotated)
    yield from parse_json(path, tasks.parse, known=None)
    tasks.warn()


class _Tasks:
    def __init__(self, file: str, column: str | None, unannotated: bool, annotated: bool) -> None:
        self.column, self.graphs = column, GraphReader(file)
        self.unannotated, self.annotated = unannotated, annotated
        self.open = FaultCounter(f"{file}: tasks left out, since they have no annotation or only cancelled ones")
        self.several = FaultCounter(f"{file}: tasks with several annotations; the ground truth or the latest was read")
        self.predicted = FaultCounter(f"{file}: tasks whose predictions were read, since they have no 'annotations'")
        self.unlabelled = FaultCounter(f"{file}: relations without a label, which were given the label {RELATION!r}")
        self.others = FaultCounter(f"{file}: results left out, since they are neither labels nor relations")

    def warn(self) -> None:
        for counter in self.open, self.several, self.predicted, self.unlabelled, self.others, self.graphs:
            counter.warn()

    def parse(self, task: Fields, id: str) -> list[Record]:
        if "data" not in task:
            raise ValueError("a task needs the field 'data'; export the project as JSON, not as JSON-MIN")
        data = field(task, "data", dict)
        id = identifier(data, "id", default=id)
        results = self._results(task, id)
        if results is None and not self.unannotated:
            self.open.add(f"record {id}")
            return []
        if results is not None and not self.annotated:
            return []
        name = self.column or _text_field(data, results or [])
        if name not in data:
            raise ValueError(f"the task's data has no field {name!r}, only {', '.join(map(repr, data)):.200}")
        text = field(data, name, str)
        return [Record(id, text, self._objects(text, results or [], id), meta=meta_of(data, name, "id"))]

    def _results(self, task: Fields, id: str) -> list[Fields] | None:
        """The results that count, or None if the task has yet to be annotated."""
        name = next((name for name in ("annotations", "completions") if name in task), None)  # the latter before 1.0
        if name is None:  # every export has one, so this is a file to be imported
            predictions = optional(task, "predictions", list)
            self.predicted.add(f"record {id}", bool(predictions))
            return optional(predictions[-1], "result", list) if predictions else None
        done = [each for each in optional(task, name, list) if not (each.get("was_cancelled") or each.get("skipped"))]
        self.several.add(f"record {id}", len(done) > 1)
        return optional(max(reversed(done), key=_standing), "result", list) if done else None

    def _objects(self, text: str, results: list[Fields], id: str) -> tuple[Object, ...]:
        regions: list[Fields] = []
        links: list[ReadLink] = []
        for result in results:
            if (type := field(result, "type", str)) == "labels":
                regions.append(result)
            elif type == "relation":
                links += self._links(result, id)
            elif type.endswith("labels"):
                raise ValueError(f"results of the type {type!r} cannot be read, only <Labels> on a <Text>")
            else:
                self.others.add(f"record {id}, {type}")
        return self.graphs.objects(id, _regions(text, regions), links)

    def _links(self, result: Fields, id: str) -> Iterator[ReadLink]:
        if (direction := result.get("direction") or "right") not in _WAYS:
            raise ValueError(f"a relation's direction must be right, left or bi, not {direction!r:.60}")
        labels = optional(result, "labels", list)
        self.unlabelled.add(f"record {id}", not labels)
        for label in labels or [RELATION]:
            yield from ((result[head], result[tail], label, score_of(result)) for head, tail in _WAYS[direction])


def _standing(annotation: Fields) -> tuple[bool, str]:
    """Ranks the annotations of one task. Their times are all in UTC, and so sort as strings."""
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or annotation.get("created_at") or "")


def _text_field(data: Fields, results: list[Fields]) -> str:
    """The field that the labels point to by name, or else `text`, or else the only string."""
    named = (result.get("to_name") for result in results if result.get("type") == "labels")
    if name := next((name for name in (*named, "text") if name in data), None):
        return name
    strings = [name for name, value in data.items() if isinstance(value, str) and name != "id"]
    if len(strings) != 1:
        raise ValueError(
            f"which field of the task's data is the text: {', '.join(map(repr, data)):.200}? "
            "Give it to `setie convert` or `setie extract` as --column"
        )
    return strings[0]


def _regions(text: str, results: list[Fields]) -> Iterator[ReadRegion]:
    """A region for each label of each result. Early versions counted an emoji as two characters."""
    values = [field(result, "value", dict) for result in results]
    marks = [Marked([(field(each, "start", int), field(each, "end", int))], _recorded(each, text)) for each in values]
    for result, value, mark in zip(results, values, in_characters(text, marks), strict=True):
        for label in optional(value, "labels", list) or [None]:
            argument = confirmed(Argument.at(text, MENTION, mark.spans, label), mark.recorded)
            yield result.get("id"), argument, score_of(result)


def _recorded(value: Fields, text: str) -> str:
    """The text recorded for a region. The editor writes a line break in it as a backslash and an n."""
    recorded = optional(value, "text", str)
    return recorded if recorded in text else recorded.replace("\\n", " ")
