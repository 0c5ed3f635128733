"""Writing `brat`: a folder with a .txt and an .ann file for each record."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from ..errors import SetieError
from ..io.outputs import replacing
from ..records import ENTITY, RELATION, TRUE, Argument, Object, Record, Span
from .brat import LINE_END
from .faults import FaultCounter
from .trimming import without_padding

_UNSAFE = re.compile(r'^\.|[\x00-\x1f/\\:*?"<>|]')
_LONGEST_NAME = 60  # a file name holds 255 bytes, and a character takes up to four


def write(records: Iterable[Record], path: Path | None) -> None:
    if path is None:
        raise SetieError("brat is written to a folder; name it with --out")
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise SetieError(f"{path}: exists already; brat is written to a new or empty folder")
    lost = FaultCounter("objects left out, since brat needs offsets for every argument")
    renamed = FaultCounter("labels, roles, types and attributes in which spaces or colons became _, as brat needs")
    taken: Counter[str] = Counter()
    with replacing(path) as folder:
        folder.mkdir()
        for record in records:
            placed = [item for item in record.objects if all(map(_is_placed, item.arguments))]
            lost.add(f"record {record.id}", len(record.objects) - len(placed))
            name, annotations = _file_name(record.id, taken), _Annotations(placed, record.text)
            renamed.add(f"record {record.id}", annotations.renamed)
            (folder / f"{name}.txt").write_bytes(record.text.encode())
            (folder / f"{name}.ann").write_bytes("".join(annotations.lines).encode())
    lost.warn()
    renamed.warn()


def _is_placed(argument: Argument) -> bool:
    return bool(argument.spans) and not (argument.text or "").isspace()


def _file_name(id: str, taken: Counter[str]) -> str:
    """A safe file name for `id`, which differs from those `taken` even on a file system that ignores case."""
    name = wanted = _UNSAFE.sub("_", id)[:_LONGEST_NAME] or "_"
    while name.casefold() in taken:
        taken[wanted.casefold()] += 1
        name = f"{wanted}-{taken[wanted.casefold()]}"
    taken[name.casefold()] = 1
    return name


class _Annotations:
    """The lines of an .ann file. Relations and events point to an entity's line where there is one."""

    def __init__(self, objects: list[Object], text: str) -> None:
        self.text, self.renamed = text, 0
        self.lines: list[str] = []
        self.counts: Counter[str] = Counter()
        self.ids: dict[tuple[tuple[Span, ...], str | None], str] = {}
        for item in sorted(objects, key=lambda item: item.kind != ENTITY):
            if item.kind == ENTITY:
                id = self._entity(item.label, item.arguments[0])
            elif item.kind == RELATION:
                head, tail = map(self._id, item.arguments)
                id = self._add("R", f"{self._word(item.label)} Arg1:{head} Arg2:{tail}")
            else:
                id = self._event(item)
            for name, value in item.attribute_pairs:
                self._add("A", f"{self._word(name)} {id}" + ("" if value == TRUE else f" {self._word(value)}"))

    def _event(self, event: Object) -> str:
        trigger, *arguments = event.arguments
        links = [f"{self._word(event.label)}:{self._span(event.label, trigger)}"]
        seen: Counter[str] = Counter()
        for argument in arguments:
            role = self._word(argument.role)
            seen[role] += 1
            links.append(f"{role}{seen[role] if seen[role] > 1 else ''}:{self._id(argument)}")
        return self._add("E", " ".join(links))

    def _id(self, argument: Argument) -> str:
        known = self.ids.get((argument.spans, argument.type))
        return known or self._entity(argument.type or argument.role, argument)

    def _entity(self, label: str, argument: Argument) -> str:
        id = self._span(label, argument)
        for type in (label, None):
            self.ids.setdefault((argument.spans, type), id)
        return id

    def _span(self, label: str, argument: Argument) -> str:
        fragments = _fragments(self.text, argument.spans)
        offsets = ";".join(f"{start} {end}" for start, end in fragments)
        covered = " ".join(self.text[start:end] for start, end in fragments)
        return self._add("T", f"{self._word(label)} {offsets}\t{covered}")

    def _word(self, label: str) -> str:
        word = "_".join(label.replace(":", " ").split()) or "_"
        self.renamed += word != label
        return word

    def _add(self, letter: str, body: str) -> str:
        self.counts[letter] += 1
        id = f"{letter}{self.counts[letter]}"
        self.lines.append(f"{id}\t{body}\n")
        return id


def _fragments(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """`spans` as brat wants them: cut at each line end, and without overlap."""
    fragments, done = [], 0
    for start, end in spans:
        start, done = max(start, done), max(end, done)
        for line_end in LINE_END.finditer(text, start, end):
            fragments.append((start, line_end.start()))
            start = line_end.end()
        fragments.append((start, end))
    return without_padding(text, fragments)
