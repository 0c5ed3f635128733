"""`brat`: standoff annotations: each X.txt with its X.ann. Offsets count every character, CR included."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ..errors import SetieError, located
from ..files import read_lines
from ..records import EVENT, MAX_CHARACTERS, MENTION, TRIGGER, Argument, Object, Record, check_counts
from .building import entity, relation
from .reading import of_one_record
from .tally import Tally

_FILE = re.compile(r"(?P<id>[^.].*)\.(txt|ann)(\.gz)?")
_CADEC = {".txt": "text", ".ann": "original"}
_SPAN = re.compile(r"(?P<type>\S+)\s+(?P<spans>\d+\s+\d+(?: *; *\d+\s+\d+)*)(?: *\t| |$)(?P<text>.*)")
_IGNORED = re.compile(r"[AMN]\d+|#.*")  # attributes, normalisations and notes


def read(path: Path) -> Iterator[Record]:
    differing = Tally("recorded texts that differ from the text at their offsets, which was used")
    bare = Tally("texts without an .ann file, which have no objects")
    for folder, id in _documents(path):
        txt, ann = _find(folder, id, ".txt"), _find(folder, id, ".ann")
        if txt is None:
            raise SetieError(f"{ann}: there is no {id}.txt beside it")
        text = "".join(line for _, line in of_one_record(read_lines(txt, newline=""), MAX_CHARACTERS))
        if ann is None:
            bare.add(str(txt))
        yield Record(id, text, _Annotations(ann, text, differing).objects() if ann else ())
    differing.warn()
    bare.warn()


def _documents(path: Path) -> list[tuple[Path, str]]:
    """The folder and the id of each document, with 2 before 10."""
    if not path.exists():
        raise SetieError(f"{path}: No such file or directory")
    if all((path / name).is_dir() for name in _CADEC.values()):
        path /= _CADEC[".txt"]
    folder, files = (path, list(path.iterdir())) if path.is_dir() else (path.parent, [path])
    ids = sorted({name["id"] for file in files if (name := _FILE.fullmatch(file.name))})
    if not ids:
        raise SetieError(f"{path}: expected a .txt or an .ann file, or a folder that holds them")
    return [(folder, id) for id in sorted(ids, key=lambda id: re.sub(r"\d+", lambda n: n[0].zfill(20), id))]


def _find(folder: Path, id: str, suffix: str) -> Path | None:
    folders = folder, folder.resolve().parent / _CADEC[suffix]
    candidates = (place / f"{id}{suffix}{packed}" for place in folders for packed in ("", ".gz"))
    return next(filter(Path.is_file, candidates), None)


def on_one_line(text: str) -> str:
    return re.sub(r"[\r\n]", " ", text)


class _Annotations:
    """The lines of an .ann file, which may name each other in any order."""

    def __init__(self, path: Path, text: str, differing: Tally) -> None:
        self.lines: list[tuple[str, str, str]] = []
        self.spans: dict[str, Argument] = {}
        self.triggers: dict[str, str] = {}
        for place, line in read_lines(path):
            id, *rest = line.removesuffix("\n").split(maxsplit=1) or ["#"]
            if _IGNORED.fullmatch(id):
                continue
            body = "".join(rest)
            self.lines.append((place, id, body))
            with located(place):
                check_counts(objects=len(self.lines) // 2)  # an event takes two lines, with its trigger's
                if id in self.spans or id in self.triggers:
                    raise ValueError(f"{id} is defined twice")
                if id[0] == "T":
                    self.spans[id], as_recorded = _span(text, body)
                    differing.add(place, not as_recorded)
                elif id[0] == "E":
                    self.triggers[id] = _links(body)[0][1]

    def objects(self) -> tuple[Object, ...]:
        objects, triggers = [], set(self.triggers.values())
        for place, id, body in self.lines:
            with located(place):
                match id[0]:
                    case "T":
                        objects += [] if id in triggers else [entity(self.spans[id])]
                    case "R":
                        objects.append(self._relation(body))
                    case "E":
                        objects.append(self._event(body))
                    case "*":
                        objects += self._equivalence(body)
                    case _:
                        raise ValueError(f"expected a line that starts with T, R, E, *, A, M, N or #, not {id!r}")
                check_counts(objects=len(objects))
        return tuple(objects)

    def _argument(self, id: str) -> Argument:
        """An event stands for its trigger."""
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


def _span(text: str, body: str) -> tuple[Argument, bool]:
    """The argument of a T line, and whether the line records its text as it is."""
    if not (parts := _SPAN.fullmatch(body)):
        raise ValueError("expected a span such as `T1<TAB>Type 0 4;9 12<TAB>text`")
    spans = [(int(start), int(end)) for start, end in map(str.split, parts["spans"].split(";"))]
    argument = Argument.at(text, MENTION, spans, parts["type"])
    readings = (" ".join(text[start:end] for start, end in order) for order in (spans, argument.spans))
    return argument, not parts["text"] or parts["text"] in map(on_one_line, readings)


def _links(body: str) -> list[tuple[str, str]]:
    links = [item.rpartition(":")[::2] for item in body.split()]
    if not links or not all(map(all, links)):
        raise ValueError(f"expected links such as Role:T1, not {body!r}")
    return links
