"""Which format a file plainly has. This serves only messages: no file is read in a format that was guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import SetieError
from ..io.files import STDIN, read_lines
from . import acos, arrow, conllu, tokens
from .reading import Fields, json_items, json_object

_SAMPLE = 20  # lines, or items of JSON
_WIDEST = 5_000  # characters of a line that are looked at


def _has(*names: str) -> Callable[[Fields], bool]:
    """Tests an item for all of `names`. A name such as `a|b` stands for either."""
    return lambda fields: all(not fields.keys().isdisjoint(name.split("|")) for name in names)


def _is_doccano(fields: Fields) -> bool:
    for name in "entities", "label", "labels":
        match fields.get(name):
            case [[int(), int(), str()] | {"start_offset": _}, *_]:
                return "text" in fields or "data" in fields
    return False


_JSON: dict[str, Callable[[Fields], bool]] = {
    "jsonl": _has("text", "objects"),
    "label-studio": _has("data", "annotations|completions|predictions"),
    "doccano": _is_doccano,
    "prodigy": _has("text", "spans|_input_hash"),
    "bartabsa": _has("words", "aspects", "opinions"),
    "casrel": _has("text", "triple_list"),
    "docred": _has("sents", "vertexSet"),
    "rebel": _has("text", "triples"),
    "dygie": _has("sentences|sentence", "doc_key|ner"),
    "genia": _has("tokens", "entity_mentions"),
    "spert": _has("tokens", "entities"),
    "uie": _has("tokens", "entity|relation|event"),
    "tokens": _has("|".join(tokens.WORDS), "|".join(tokens.TAGS)),
}
_LINES = {
    "aste": re.compile(r"(?:####|\t) *\[ *[(\[] *\["),
    "aste-v1": re.compile(r"####\S+=(?:O|T+-\w+) "),
    "asqp": re.compile(r"""#### *\[ *[(\[] *['"]"""),
    "acos": re.compile(rf"\t{acos.QUAD.pattern}"),
    "pubtator": re.compile(r"^[^|\s]+\|t\|"),
}
_TAGGED_TOKEN = re.compile(r"\S+(?:[ \t]+\S+){0,9}?[ \t]+(?:O|[BIESLU]-\S+)\s*")
_BRAT = ".ann", ".a1", ".a2"


def likelier_format(path: Path, given: str) -> str | None:
    """The format that `path` plainly has, unless that may be `given`. A pipe cannot be read twice, and so has none."""
    with suppress(SetieError, OSError):
        found = _formats(path) if path != STDIN and (path.is_file() or path.is_dir()) else []
        if found and re.sub(r"-(gold|predicted)$", "", given) not in found:
            return found[0]
    return None


def _formats(path: Path) -> list[str]:
    if path.is_dir():
        if (path / arrow.STATE).is_file() or (path / arrow.SPLITS).is_file():
            return ["tokens"]
        return ["brat"] if any(file.suffix in _BRAT for file in path.iterdir()) else []
    if arrow.files(path):
        return ["tokens"]
    if items := _first_items(path):
        return [name for name, fits in _JSON.items() if any(map(fits, items))]
    lines = [line[:_WIDEST].rstrip() for _, line in islice(read_lines(path), _SAMPLE) if line.strip()]
    found = [name for name, pattern in _LINES.items() if any(map(pattern.search, lines))]
    if path.suffix in _BRAT and any(re.match(r"T\d+\t", line) for line in lines):
        found.append("brat")
    if conllu.is_conllu(lines) or 2 * sum(_TAGGED_TOKEN.fullmatch(line) is not None for line in lines) > len(lines) > 1:
        found.append("conll")
    return found


def _first_items(path: Path) -> list[Fields]:
    """The first items of the file that are JSON objects."""
    items = []
    with suppress(SetieError):
        for _, item in islice(json_items(path), _SAMPLE):
            with suppress(ValueError):
                items.append(json_object(item))
    return items
