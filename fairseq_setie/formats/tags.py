"""`tags`: a tag on each line and a blank line after each sentence, as MultiCoNER wants a submission."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from ..errors import SetieError
from ..io.files import name_of, read_lines
from ..records import MENTION, Argument, Record, Span
from ..text.words import words_of
from . import bio
from .building import entity
from .conll import cell, flat_entities
from .faults import FaultCounter
from .reading import of_one_record
from .writing import counting_attributes, write_text


def write(records: Iterable[Record], path: Path | None) -> None:
    lost = FaultCounter("objects left out, since tags hold only entities that have one span and share no word")
    widened = FaultCounter("entities widened to whole words")
    records = counting_attributes(records, "tags")
    write_text(("".join(f"{tag}\n" for tag in _tags(record, lost, widened)) + "\n" for record in records), path)
    lost.warn()
    widened.warn()


def _tags(record: Record, lost: FaultCounter, widened: FaultCounter) -> list[str]:
    """A tag for each word. An entity that cuts a word is widened, so that the tags line up with the input's words."""
    words = words_of(record)
    starts, ends = [start for start, _ in words], [end for _, end in words]
    chunks: list[bio.Chunk] = []
    for (start, end), label in sorted(flat_entities(record).items()):
        first, last = bisect_right(ends, start), bisect_left(starts, end) - 1
        if first <= last and (not chunks or chunks[-1][1] < first):
            chunks.append((first, last, cell(label)))
            widened.add(f"record {record.id}", starts[first] < start or end < ends[last])
    lost.add(f"record {record.id}", len(record.objects) - len(chunks))
    return bio.encode(chunks, len(words))


def read(path: Path, sources: Iterable[Record], strict: bool = False) -> Iterator[Record]:
    """Yield the gold records `sources`, with the entities that the file's tags mark in place of their objects.

    A record without words has no lines in the file.
    """
    whole = list(_sentences(path))
    sentences, needs_end = iter(whole), strict and bio.marks_ends(tag for _, tags in whole for tag in tags)
    for number, record in enumerate(sources, 1):
        words = words_of(record)
        place, tags = next(sentences, (name_of(path), [])) if words else ("", [])
        if len(tags) != len(words):
            raise SetieError(
                f"{place}: there are {len(tags)} tags for the {len(words)} words of record {number} (id {record.id}); "
                "each word of gold needs a line, and each sentence a blank line after it"
            )
        yield _tagged(record, words, bio.decode(tags, strict, needs_end))
    for place, _ in sentences:
        raise SetieError(f"{place}: the tags go on after gold's last record; are they those of another file?")


def _sentences(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Yield (`file:line`, tags) for each sentence. Lines that start with # are skipped."""
    lines = ((place, line.strip()) for place, line in read_lines(path) if not line.startswith("#"))
    for is_sentence, run in groupby(lines, key=lambda pair: bool(pair[1])):
        if is_sentence:
            block = list(of_one_record(run))
            for place, tag in block:
                if not bio.TAG.fullmatch(tag):
                    raise SetieError(f"{place}: expected only a tag such as O or B-PER, not {tag!r:.60}")
            yield block[0][0], [tag for _, tag in block]


def _tagged(record: Record, words: Sequence[Span], chunks: Iterable[bio.Chunk]) -> Record:
    spans = (((words[first][0], words[last][1]), label) for first, last, label in chunks)
    entities = (entity(Argument.at(record.text, MENTION, [span], label)) for span, label in spans)
    return replace(record, objects=tuple(entities))
