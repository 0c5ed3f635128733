"""`brat`: standoff annotations: each X.txt with its X.ann."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

from ..errors import SetieError, located
from ..io.files import read_lines
from ..records import EVENT, TRIGGER, TRUE, Argument, Object, Record, check_counts
from .building import entity, relation
from .faults import FaultCounter
from .offsets import Marked, placed
from .reading import natural_order, read_document
from .skipping import skippable

LINE_END = re.compile(r"[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
"""The characters at which `str.splitlines`, and so brat, ends a line."""

_FILE = re.compile(r"(?P<id>[^.].*)\.(txt|ann|a1|a2)(\.gz)?")
_CADEC = {".txt": "text", ".ann": "original"}
_SPAN = re.compile(r"(?P<type>\S+)\s+(?P<spans>\d+\s+\d+(?: *; *\d+\s+\d+)*)(?: *\t| |$)(?P<text>.*)")
_ATTRIBUTE, _REMARK = re.compile(r"[AM]\d+"), re.compile(r"N\d+|#.*")


def read(path: Path) -> Iterator[Record]:
    differing = FaultCounter("recorded texts that differ from the text at their offsets, which was used")
    bare = FaultCounter("texts without an .ann file, which have no objects")
    stray = FaultCounter(
        "attributes left out, since they belong to no entity, relation or event, or contradict another"
    )
    remarks = FaultCounter("normalisations and notes left out")
    for folder, id in _documents(path):
        with skippable():
            txt, anns = _find(folder, id, ".txt"), _annotation_files(folder, id)
            if txt is None:
                raise SetieError(f"{anns[0] if anns else folder / id}: there is no {id}.txt beside it")
            text = read_document(txt)
            if not anns:
                bare.add(str(txt))
            yield Record(id, text, _Annotations(anns, text, differing, remarks).objects(stray))
    for counter in differing, bare, stray, remarks:
        counter.warn()


def files(path: Path) -> Iterator[Path | None]:
    """The files that `read` opens for `path`, with None for a missing .txt."""
    for folder, id in _documents(path):
        yield _find(folder, id, ".txt")
        yield from _annotation_files(folder, id)


def _documents(path: Path) -> list[tuple[Path, str]]:
    """The folder and the id of each document."""
    if not path.exists():
        raise SetieError(f"{path}: No such file or directory")
    if all((path / name).is_dir() for name in _CADEC.values()):
        path /= _CADEC[".txt"]
    folder, files = (path, list(path.iterdir())) if path.is_dir() else (path.parent, [path])
    ids = sorted({name["id"] for file in files if (name := _FILE.fullmatch(file.name))})
    if not ids:
        raise SetieError(f"{path}: expected a .txt or an .ann file, or a folder that holds them")
    return [(folder, id) for id in sorted(ids, key=natural_order)]


def _find(folder: Path, id: str, suffix: str) -> Path | None:
    folders = folder, folder.resolve().parent / _CADEC.get(suffix, _CADEC[".ann"])
    candidates = (place / f"{id}{suffix}{packed}" for place in folders for packed in ("", ".gz"))
    return next(filter(Path.is_file, candidates), None)


def _annotation_files(folder: Path, id: str) -> list[Path]:
    """The .ann file, or else the .a1 and the .a2 into which the BioNLP shared tasks divide it."""
    if ann := _find(folder, id, ".ann"):
        return [ann]
    return [path for suffix in (".a1", ".a2") if (path := _find(folder, id, suffix))]


class _Annotations:
    """The annotation lines of one document. A line may refer to a later one."""

    def __init__(self, paths: list[Path], text: str, differing: FaultCounter, remarks: FaultCounter) -> None:
        self.lines: list[tuple[str, str, str]] = []
        self.attribute_lines: list[tuple[str, str]] = []
        self.triggers: dict[str, str] = {}
        marks: dict[str, tuple[str, str, Marked]] = {}
        for place, line in chain.from_iterable(map(read_lines, paths)):
            if not line.strip():
                continue
            id, *rest = line.removesuffix("\n").split(maxsplit=1)
            body = "".join(rest)
            if _REMARK.fullmatch(id):
                remarks.add(place)
                continue
            if _ATTRIBUTE.fullmatch(id):
                self.attribute_lines.append((place, body))
                continue
            self.lines.append((place, id, body))
            with located(place):
                check_counts(objects=len(self.lines) // 2)  # an event takes two lines, with its trigger's
                if id in marks or id in self.triggers:
                    raise ValueError(f"{id} is defined twice")
                if id[0] == "T":
                    marks[id] = place, *_span(body)
                elif id[0] == "E":
                    self.triggers[id] = _links(body)[0][1]
        arguments = zip(marks, placed(list(marks.values()), text, differing), strict=True)
        self.spans = {id: _joined(each, text) if len(each.spans) > 1 else each for id, each in arguments}

    def objects(self, stray: FaultCounter) -> tuple[Object, ...]:
        """`stray` counts the attributes that no object takes."""
        objects, triggers = [], set(self.triggers.values())
        attributes = self._attributes({id for _, id, _ in self.lines} - triggers - {"*"}, stray)
        for place, id, body in self.lines:
            with located(place):
                match id[0]:
                    case "T":
                        found = [] if id in triggers else [entity(self.spans[id])]
                    case "R":
                        found = [self._relation(body)]
                    case "E":
                        found = [self._event(body)]
                    case "*":
                        found = self._equivalence(body)
                    case _:
                        raise ValueError(f"expected a line that starts with T, R, E, *, A, M, N or #, not {id!r}")
                objects += [replace(item, attributes=attributes[id]) for item in found] if id in attributes else found
                check_counts(objects=len(objects))
        return tuple(objects)

    def _attributes(self, owners: set[str], stray: FaultCounter) -> dict[str, dict[str, str]]:
        """The attributes of the ids `owners`. A line without a value, such as `Negation E1`, has the value true."""
        attributes: dict[str, dict[str, str]] = {}
        for place, body in self.attribute_lines:
            if len(parts := body.strip().split(maxsplit=2)) < 2:
                raise SetieError(
                    f"{place}: expected an attribute such as `A1<TAB>Negation E1` or `A1<TAB>Level T1 High`"
                )
            name, owner, value, *_ = *parts, TRUE
            stray.add(place, owner not in owners or attributes.setdefault(owner, {}).setdefault(name, value) != value)
        return attributes

    def _argument(self, id: str) -> Argument:
        """The argument that a T or an E id refers to. For an event, that is its trigger."""
        id = self.triggers.get(id, id)
        if id not in self.spans:
            raise ValueError(f"{id} is no span or event of this file")
        return self.spans[id]

    def _relation(self, body: str) -> Object:
        if len(parts := body.split()) != 3:
            raise ValueError("expected a relation such as `R1<TAB>Label Arg1:T1 Arg2:T2`")
        (_, head), (_, tail) = sorted(_links(" ".join(parts[1:])), key=lambda link: link[0] == "Arg2")
        return relation(parts[0], self._argument(head), self._argument(tail))

    def _event(self, body: str) -> Object:
        (label, trigger), *links = _links(body)
        roles = {role for role, _ in links}
        # brat numbers the repeats of a role: Theme, Theme2.
        links = [(plain if (plain := role.rstrip("0123456789")) in roles else role, id) for role, id in links]
        arguments = (replace(self._argument(id), role=role, type=None) for role, id in [(TRIGGER, trigger), *links])
        return Object(EVENT, label, tuple(arguments))

    def _equivalence(self, body: str) -> list[Object]:
        """A relation from each member to the next in the text."""
        if len(parts := body.split()) < 3:
            raise ValueError("expected an equivalence such as `*<TAB>Label T1 T2`")
        members = sorted(map(self._argument, parts[1:]), key=lambda member: member.spans)
        return [relation(parts[0], *pair) for pair in pairwise(members)]


def _span(body: str) -> tuple[str, Marked]:
    """The type of a T line, and what it marks."""
    if not (parts := _SPAN.fullmatch(body)):
        raise ValueError("expected a span such as `T1<TAB>Type 0 4;9 12<TAB>text`")
    spans = [(int(start), int(end)) for start, end in map(str.split, parts["spans"].split(";"))]
    return parts["type"], Marked(spans, parts["text"])


def _joined(argument: Argument, text: str) -> Argument:
    """Rejoin the fragments into which brat splits a span at each line end."""
    spans = list(argument.spans[:1])
    for start, end in argument.spans[1:]:
        gap = text[spans[-1][1] : start]
        if gap.isspace() and LINE_END.search(gap):
            start = spans.pop()[0]
        spans.append((start, end))
    return Argument.at(text, argument.role, spans, argument.type)


def _links(body: str) -> list[tuple[str, str]]:
    links = [item.rpartition(":")[::2] for item in body.split()]
    if not links or not all(map(all, links)):
        raise ValueError(f"expected links such as Role:T1, not {body!r}")
    return links
