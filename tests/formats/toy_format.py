"""A whole file format in one file: a line of text, with its dishes in [brackets]."""

import re

from fairseq_setie import Argument, Object, Record
from fairseq_setie.formats.reading import parse_lines
from fairseq_setie.formats.writing import write_text


def read(path):
    return parse_lines(path, _parse)


def _parse(line, id):
    if line.count("[") != line.count("]"):
        raise ValueError("a bracket is not closed")
    text, objects = "", []
    for number, piece in enumerate(re.split(r"[\[\]]", line)):
        start, text = len(text), text + piece
        if number % 2:
            objects.append(Object("entity", "dish", (Argument.at(text, "mention", [(start, len(text))]),)))
    return Record(id, text, tuple(objects))


def write(records, path):
    write_text(map(_line, records), path)


def _line(record):
    text = record.text
    for start, end in sorted((item.arguments[0].spans[0] for item in record.objects), reverse=True):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text + "\n"
