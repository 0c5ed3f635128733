"""The documents of a corpus, streamed from the layouts in which corpora are published."""

import logging
import os
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..errors import SetieError, located
from ..formats.reading import Fields, field, json_object, optional
from ..io.files import Placed, name_of, read_lines, read_text

logger = logging.getLogger(__name__)

_COLLECTIONS = ".jsonl", ".json", ".ndjson", ".tsv"
_IDS = "wikipedia_id", "_id", "id", "docid", "doc_id", "pid"
_HEADINGS = "url", "title", "text", "body", "contents", "passage"
_SAMPLE = 20  # lines that show the order of the columns
_ID = re.compile(r"[!-~]*[A-Za-z0-9]")
_URL = "http://", "https://"
_LAYOUTS = "BEIR, Pyserini or KILT JSON lines, MS MARCO's TSV, or a folder of text files"


class Document(NamedTuple):
    id: str
    title: str
    text: str


def read_corpus(path: Path) -> Iterator[Document]:
    """The documents of a file or folder, in order. A malformed one raises `SetieError("file:line: cause")`."""
    return _read_folder(path) if path.is_dir() else _read_collection(path)


def _read_folder(folder: Path) -> Iterator[Document]:
    """Read a text file as one document, whose id is its relative path, and JSON lines or TSV as many."""
    for corpus in folder / "corpus.jsonl", folder / "corpus.jsonl.gz":
        if corpus.is_file() and any(folder.glob("queries.jsonl*")):
            logger.info(f"{folder} is a BEIR data set; reading only {corpus.name}")
            yield from _read_collection(corpus)
            return
    for path in _files(folder, ()):
        name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace").removesuffix(".gz")
        if name.lower().endswith(_COLLECTIONS):
            yield from _read_collection(path)
        elif "\0" in (text := read_text(path)):
            raise SetieError(f"{path}: this is not UTF-8 text; save the file as UTF-8, or move it out of the folder")
        else:
            yield Document(name, "", text)


def _files(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            logger.info(f"{path}: left out, since it is hidden")
        elif not path.is_dir():
            yield path
        elif path.resolve() in (visited := (*above, folder.resolve())):
            logger.info(f"{path}: left out, since it links to a folder above it")
        else:
            yield from _files(path, visited)


def _read_collection(path: Path) -> Iterator[Document]:
    lines = ((place, line.rstrip("\r\n")) for place, line in read_lines(path, newline="\n") if not line.isspace())
    if first := next(lines, None):
        read = _read_json if first[1].lstrip().startswith(("{", "[")) else _read_tsv
        yield from read(chain([first], lines))
    else:
        logger.info(f"{name_of(path)} is empty")


def _read_json(lines: Placed) -> Iterator[Document]:
    for place, line in lines:
        with located(place):
            if line.lstrip().startswith("[") or line.strip() == "{":
                raise ValueError("expected one whole JSON object on each line; rewrite the file as JSON lines")
            document = _from_fields(json_object(line))
        yield document


def _from_fields(fields: Fields) -> Document:
    id = next((fields[name] for name in _IDS if fields.get(name) is not None), None)
    if type(id) not in (str, int) or id == "":
        raise ValueError("a document needs a string or a whole number as its '_id' or 'id'")
    if "wikipedia_title" in fields:
        title = field(fields, "wikipedia_title", str)
        return Document(str(id), title, _kilt_text(title, field(fields, "text", list)))
    if not (name := next((name for name in ("text", "contents") if name in fields), None)):
        raise ValueError(f"a document needs 'text' or 'contents'; a corpus is {_LAYOUTS}")
    return Document(str(id), optional(fields, "title", str), optional(fields, name, str))


def _kilt_text(title: str, paragraphs: list[str]) -> str:
    """Join KILT's paragraphs, without the repeated title and the marks of headings and list items."""
    lines = [line.strip().removeprefix("Section::::").removeprefix("BULLET::::- ") for line in paragraphs]
    return "\n".join(lines[1:] if lines[:1] == [title] else lines)


def _read_tsv(lines: Placed) -> Iterator[Document]:
    """MS MARCO's passages (id, text) or documents (id, URL, title, text). Nothing is quoted."""
    width, lines = 0, iter(lines)
    sample = list(islice(lines, _SAMPLE))
    swapped = [(place, cells) for place, line in sample if _looks_swapped(cells := line.split("\t"))]
    if swapped and 2 * len(swapped) >= len(sample):
        place, cells = swapped[0]
        raise SetieError(
            f"{place}: the columns look swapped: {cells[0]!r:.40}, {cells[1]!r:.40}; they must be id and text, "
            "or id, URL, title and text, in order. If they are, give the corpus as JSON lines"
        )
    for place, line in chain(sample, lines):
        cells = line.split("\t")
        if not width:
            width = len(cells)
            if re.search(r"\r\S+\t", line):
                raise SetieError(f"{place}: the lines end in CR alone; save the file with LF or CRLF")
            if width not in (2, 4):
                raise SetieError(
                    f"{place}: expected a JSON object, or 2 columns (id, text) or 4 (id, URL, title, text) "
                    f"with tabs between them, not {width}; a corpus is {_LAYOUTS}"
                )
            names = [cell.strip().lower() for cell in cells]
            if set(names) <= {*_IDS, *_HEADINGS}:
                if names[0] not in _IDS or (width == 4 and names[2] != "title"):
                    raise SetieError(f"{place}: the columns must be id and text, or id, URL, title and text, in order")
                logger.info(f"{place}: left out, since it is a header")
                continue
        if len(cells) != width:
            raise SetieError(f"{place}: expected {width} columns with tabs between them, as above, not {len(cells)}")
        id = cells[0].strip()
        if not id or id[0] == '"' or (" " in id and (width == 4 or not cells[-1])):
            raise SetieError(f"{place}: the first column must hold a document's id, unquoted, not {id!r:.40}")
        yield Document(id, cells[2] if width == 4 else "", cells[-1])


def _looks_swapped(cells: list[str]) -> bool:
    """Whether a row has words before an id, or its URL in the place of the title or the text."""
    first, *others = (cell.strip() for cell in cells)
    if len(others) == 1:
        return (" " in first or not first.isascii()) and _ID.fullmatch(others[0]) is not None
    urls = [cell.startswith(_URL) and " " not in cell for cell in others]
    return len(others) == 3 and any(urls) and not urls[0]
