"""`text`: an input on each line, or in each file of a folder. `paragraphs`: inputs with blank lines between them."""

import logging
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from ..errors import SetieError
from ..io.files import name_of, read_lines
from ..records import MAX_CHARACTERS, Record
from ..text.sentences import ends_sentence, is_wrapped, split_sentences
from .faults import FaultCounter
from .reading import natural_order, of_one_record, read_document
from .recognising import likelier_format
from .skipping import skippable

logger = logging.getLogger(__name__)

_JSON = re.compile(r"""\s*(?:(?:\[\s*)?\{\s*(?:"[^"]*"\s*:|$)|\[\s*$)""")
"""The start of a JSON object or of an array of them."""
_SUFFIXES = ".txt", ".md", ".txt.gz"
_SAMPLE = 200
"""This many lines, and characters of each, are looked at for hard wrapping."""


def read(path: Path) -> Iterator[Record]:
    """Read a record from each line, even a blank one, so that output and input line up."""
    if path.is_dir():
        yield from (Record(id, text) for id, file in _documents(path) for text in _whole(file))
        return
    sample = []
    for number, (_, line) in enumerate(read_lines(path, longest=MAX_CHARACTERS), 1):
        yield Record(str(number), line.removesuffix("\n"))
        if number <= _SAMPLE:
            sample.append(line[:_SAMPLE])
    if _is_wrapped_prose(sample):
        logger.warning(
            f"{name_of(path)}: this looks like hard-wrapped prose, but each line was read as a text of its own; "
            "--format paragraphs reads what lies between blank lines"
        )


def read_paragraphs(path: Path) -> Iterator[Record]:
    """A record's id is the number of its first line, after the file's name if `path` is a folder."""
    for name, file in _documents(path) if path.is_dir() else [("", path)]:
        runs = groupby(read_lines(file, longest=MAX_CHARACTERS), lambda each: each[1].isspace())
        for lines in (list(of_one_record(run, MAX_CHARACTERS)) for is_blank, run in runs if not is_blank):
            id = f"{name}:{lines[0][0].rpartition(':')[2]}".removeprefix(":")
            yield Record(id, "".join(line for _, line in lines).removesuffix("\n"))


def read_unless_json(path: Path) -> Iterator[Record]:
    """Like `read`, but refuse input that starts like JSON. It is for when the user named no format."""
    records = read(path)
    for record in records:
        if _JSON.match(record.text) and not path.is_dir():
            format = likelier_format(path, "text") or "jsonl"
            raise SetieError(
                f"{name_of(path)}:{record.id}: this looks like JSON; pass --format {format} to read records, "
                "or --format text to take each line as it stands"
            )
        yield record
        if record.text.strip():
            break
    yield from records


def files(folder: Path) -> Iterator[Path]:
    """The text files in `folder` and below it."""
    return (file for file in _visible(folder) if file.name.lower().endswith(_SUFFIXES))


def _visible(folder: Path) -> Iterator[Path]:
    for file in folder.rglob("*"):
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(folder).parts):
            yield file


def _documents(folder: Path) -> list[tuple[str, Path]]:
    """Each text file after its name within `folder`. A warning counts the other files."""
    if not (texts := set(files(folder))):
        other = likelier_format(folder, "text")
        hint = f"; pass --format {other}" if other else ""
        raise SetieError(f"{folder}: this folder holds no file that ends in {' or '.join(_SUFFIXES)}{hint}")
    others = FaultCounter(f"files that were not read, as they do not end in {' or '.join(_SUFFIXES)}")
    for file in sorted(set(_visible(folder)) - texts):
        others.add(str(file))
    others.warn()
    named = ((file.relative_to(folder).as_posix(), file) for file in texts)
    return sorted(named, key=lambda each: natural_order(each[0]))


def _whole(file: Path) -> Iterator[str]:
    """The text of a file, or nothing if it is skipped."""
    with skippable():
        yield read_document(file)


def _is_wrapped_prose(lines: list[str]) -> bool:
    """Whether most `lines` lie in paragraphs of full lines, whose sentences do not end where the lines do."""
    paragraphs = [list(each) for is_blank, each in groupby(lines, str.isspace) if not is_blank]
    wrapped = (each for each in paragraphs if is_wrapped(each) and 2 * sum(map(ends_sentence, each)) <= len(each))
    prose = (each for each in wrapped if ends_sentence(each[-1]) or len(split_sentences("".join(each))) > 1)
    return 2 * sum(map(len, prose)) > sum(map(len, paragraphs))
