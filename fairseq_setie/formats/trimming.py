"""Outer white space in spans and names. No model predicts it, so it is removed from whatever is read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..errors import located
from ..records import Argument, Object, Record, Span
from .faults import FaultCounter
from .skipping import skippable


def trimmed(records: Iterable[Record], file: str) -> Iterator[Record]:
    """`records` without outer white space in spans, labels, roles, types and attributes. Warnings count the changes."""
    trimmer = _Trimmer(file)
    for record in records:
        if not _is_padded(record):
            yield record
            continue
        with skippable():
            yield trimmer.record(record)
    for counter in trimmer.spans, trimmer.blank, trimmer.names:
        counter.warn()


def _is_padded(record: Record) -> bool:
    """Whether anything in the record needs trimming. This is much faster than rebuilding the record."""
    text = record.text
    for item in record.objects:
        if item.label != item.label.strip():
            return True
        for name, value in item.attributes.items():
            if name != name.strip() or value != value.strip():
                return True
        for argument in item.arguments:
            for string in argument.role, argument.type, argument.text:
                if string and string != string.strip():
                    return True
            if argument.mentions or len(argument.spans) > 1:
                for start, end in argument.spans + argument.mentions:
                    if text[start].isspace() or text[end - 1].isspace():
                        return True
    return False


def without_padding(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """Trim the outer white space from `spans` of `text`, and drop those that hold nothing else."""
    parts = ((start, text[start:end]) for start, end in spans)
    return tuple(
        (start + len(part) - len(part.lstrip()), start + len(part.rstrip())) for start, part in parts if part.strip()
    )


class _Trimmer:
    def __init__(self, file: str) -> None:
        self.file, self.place = file, ""
        self.spans = FaultCounter(f"{file}: arguments whose outer white space was trimmed")
        self.blank = FaultCounter(f"{file}: arguments of white space alone, which no model can find")
        self.names = FaultCounter(f"{file}: labels, roles and types whose outer white space was trimmed")

    def record(self, record: Record) -> Record:
        self.place = f"record {record.id}"
        with located(f"{self.file}: {self.place}"):
            return replace(record, objects=tuple(self._object(item, record.text) for item in record.objects))

    def _object(self, item: Object, text: str) -> Object:
        arguments = tuple(self._argument(argument, text) for argument in item.arguments)
        attributes = {self._name(name): kept for name, value in item.attributes.items() if (kept := self._name(value))}
        return replace(item, label=self._name(item.label), arguments=arguments, attributes=attributes)

    def _argument(self, argument: Argument, text: str) -> Argument:
        named = replace(argument, role=self._name(argument.role), type=self._name(argument.type or "") or None)
        if named.text is None:
            return named
        if named.text.isspace():
            self.blank.add(self.place)
            return named
        if named.spans:
            spans, mentions = without_padding(text, named.spans), without_padding(text, named.mentions)
            result = Argument.at(text, named.role, spans, named.type, mentions)
        else:
            result = replace(named, text=named.text.strip())
        self.spans.add(self.place, result != named)
        return result

    def _name(self, name: str) -> str:
        self.names.add(self.place, name != name.strip())
        return name.strip()
