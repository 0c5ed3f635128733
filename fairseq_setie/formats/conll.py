"""`conll`: a token and its tags on each line, and blank lines between sentences."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ..errors import located
from ..io.files import name_of, read_lines
from ..records import ENTITY, MENTION, Record, Span, Tokenised
from ..text.words import split_words, trimmed_span
from . import bio, conllu
from .building import entity
from .columns import Columns
from .faults import FaultCounter
from .levels import Levels, first_to_read
from .reading import checked, of_one_record
from .skipping import skippable
from .writing import counting_attributes, write_text

Block = list[tuple[str, str]]
"""The lines of a sentence, as pairs of `file:line` and text."""

_SAMPLE = 50  # sentences from which the layout of the columns is inferred
_HEADER = re.compile(r"# +(id\s|[\w.-]+ *=)")
_FIELD = re.compile(r"(?:#|\s)(?:(id)\s+(?!=)|([\w.-]+) *= *)(.*?)(?=\t|\s+\w+=|$)")


class _Sentence(NamedTuple):
    place: str
    id: str
    header: dict[str, str]
    words: Tokenised
    levels: list[Sequence[str]]
    """The tags of each column that holds any."""


def read(path: Path, strict: bool = False, gold: Sequence[Record] | None = None) -> Iterator[Record]:
    """Read each sentence as a record, with the entities of every column of tags.

    With `strict`, only well-formed tags mark an entity. Given `gold`, the file holds predictions for those records, and
    leading columns of tags that copy gold, as in conlleval's input, are skipped.
    """
    sentences, needs_end = _sentences(path), False
    if strict:
        sentences = iter(whole := list(sentences))
        needs_end = bio.marks_ends(tag for sentence in whole for tags in sentence.levels for tag in tags)

    def entities(sentence: _Sentence) -> Levels:
        return [
            [entity(sentence.words.argument(MENTION, *chunk)) for chunk in bio.decode(tags, strict, needs_end)]
            for tags in sentence.levels
        ]

    decoded = ((sentence, entities(sentence)) for sentence in sentences)
    head = list(islice(decoded, _SAMPLE if gold is None else None))
    with located(name_of(path)):
        first = first_to_read([levels for _, levels in head], gold, name_of(path))
    for (place, id, header, words, _), levels in chain(head, decoded):
        objects = levels[0] if len(levels) == 1 else dict.fromkeys(chain.from_iterable(levels[first:]))
        with skippable():
            yield checked(words.record(id, objects, header or None), place)


def _sentences(path: Path) -> Iterator[_Sentence]:
    blocks = _blocks(path)
    sample = list(islice(blocks, _SAMPLE))
    unread = FaultCounter(f"{name_of(path)}: entities in MISC left out, since only name=, NE= and NER= are read")
    if conllu.is_conllu(line for block in sample for _, line in block):
        blocks = filter(None, (conllu.with_plain_tags(block, unread) for block in chain(sample, blocks)))
        sample = list(islice(blocks, _SAMPLE))
    columns, number = _columns(sample), 1
    for block in chain(sample, blocks):
        place = block[0][0]
        header: dict[str, str] = {}
        while block and _is_comment(block[0][1], columns):
            header |= {id or name: value for id, name, value in _FIELD.findall(block.pop(0)[1])}
        if block or "id" in header:
            with skippable():
                cells = _parse(block, columns)
                with located(place):
                    words = Tokenised([token or " " for token in cells[columns.token]])
                id = header.pop("id", None) or header.get("sent_id") or str(number)
                yield _Sentence(place, id, header, words, [cells[index] for index in columns.tags])
            number += 1
    unread.warn()


def _blocks(path: Path) -> Iterator[Block]:
    lines = ((place, line.rstrip(" \t\n")) for place, line in read_lines(path))
    runs = groupby(lines, key=lambda pair: _is_gap(pair[1]))
    return (list(of_one_record(block)) for is_gap, block in runs if not is_gap)


def _is_gap(line: str) -> bool:
    return not line.strip() or line.startswith("-DOCSTART-")


def _columns(sample: list[Block]) -> Columns:
    """Infer the layout. Lines that start with # may be comments, so they count only if there are no others."""
    rows = [(place, line) for block in sample for place, line in block if not _HEADER.match(line)]
    if not rows:
        return Columns(separator=None, count=1, token=0, tags=())
    places, lines = zip(*([row for row in rows if not row[1].startswith("#")] or rows), strict=True)
    with located(places[0]):
        return Columns.of(lines)


def _is_comment(line: str, columns: Columns) -> bool:
    return line.startswith("#") and (_HEADER.match(line) is not None or not columns.fit(line))


def _parse(block: Block, columns: Columns) -> list[Sequence[str]]:
    """The cells of each column."""
    rows = []
    try:
        for _, line in block:
            rows.append(columns.parse(line))
    except Exception:
        with located(block[len(rows)][0]):  # entered only on failure, since it is slower than parsing a line
            raise
    return list(zip(*rows, strict=True)) or [()] * columns.count


def write(records: Iterable[Record], path: Path | None) -> None:
    lost = FaultCounter("objects left out, since conll holds only entities that have one span and do not overlap")
    records = counting_attributes(records, "conll")
    write_text(("".join(f"{line}\n" for line in _lines(record, lost)) for record in records), path)
    lost.warn()


def _lines(record: Record, lost: FaultCounter) -> Iterator[str]:
    entities = _with_padding(flat_entities(record), record)
    words = _cut(split_words(record.text) if record.tokens is None else record.tokens, entities)
    starts = [start for start, _ in words]
    ends = [
        (bisect_left(starts, start), bisect_left(starts, end) - 1, label) for (start, end), label in entities.items()
    ]
    chunks = [(first, last, cell(label)) for first, last, label in ends if first <= last]
    lost.add(f"record {record.id}", len(record.objects) - len(chunks))
    meta = record.meta if isinstance(record.meta, dict) else {}
    fields = [f"{name}={value}" for name, value in meta.items() if name != "id"]
    yield "\t".join(map(cell, [f"# id {cell(record.id)}", *fields]))
    for (start, end), tag in zip(words, bio.encode(chunks, len(words)), strict=True):
        word = record.text[start:end]
        yield f"{word if word == ' ' else cell(word)}\t{tag}"
    yield ""


def flat_entities(record: Record) -> dict[Span, str]:
    """The label of each one-span entity, by its span. Of entities that overlap, the longest is kept."""
    entities = [(item.arguments[0].spans, item.label) for item in record.objects if item.kind == ENTITY]
    whole = [(spans[0], label) for spans, label in entities if len(spans) == 1]
    kept: dict[Span, str] = {}
    for (start, end), label in sorted(whole, key=lambda pair: pair[0][0] - pair[0][1]):
        if all(end <= other_start or other_end <= start for other_start, other_end in kept):
            kept[start, end] = label
    return kept


def _with_padding(entities: dict[Span, str], record: Record) -> dict[Span, str]:
    """Widen `entities` over the outer white space of their tokens, so that `_cut` does not split it off."""
    edges = (zip(trimmed_span(token, record.text), token, strict=True) for token in record.tokens or ())
    outer = {inner: edge for inner, edge in chain.from_iterable(edges) if inner != edge}
    return {(outer.get(start, start), outer.get(end, end)): label for (start, end), label in entities.items()}


def _cut(words: Iterable[Span], entities: Iterable[Span]) -> list[Span]:
    """`words`, split wherever an entity starts or ends inside one."""
    edges = set(chain.from_iterable(entities))
    cuts = ([start, *sorted(edges.intersection(range(start + 1, end))), end] for start, end in words)
    return [piece for points in cuts for piece in pairwise(points)]


def cell(text: str) -> str:
    """`text` made safe for one cell: without tabs or line ends, and never empty."""
    return re.sub(r"[\t\r\n]", " ", text).strip(" ") or "_"
