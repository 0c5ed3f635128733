"""`asqp`: sentiment quads without offsets: `The soup was cold .####[['soup', 'food quality', 'negative', 'cold']]`."""

from collections.abc import Iterator
from pathlib import Path

from ..io.files import is_unicode
from ..records import Argument, Record, Tokenised
from .building import ASPECT, OPINION, quad
from .reading import HALF_A_CHARACTER, LONGEST_LITERAL, literal, parse_lines

_EXPECTED = "expected a sentence, #### and quads such as [['soup', 'food quality', 'negative', 'cold']]"
_IMPLICIT = "NULL"


def read(path: Path) -> Iterator[Record]:
    return parse_lines(path, _parse, LONGEST_LITERAL)


def _parse(line: str, id: str) -> Record:
    sentence, separator, listed = line.rpartition("####")
    if not separator or not isinstance(quads := literal(listed, _EXPECTED), list):
        raise ValueError(_EXPECTED)
    objects = []
    for each in quads:
        match each:
            case [str(aspect), str(category), str(polarity), str(opinion)] if all(map(str.strip, each)):
                if not all(map(is_unicode, each)):
                    raise ValueError(HALF_A_CHARACTER)
                objects.append(quad(_argument(ASPECT, aspect), category, polarity, _argument(OPINION, opinion)))
            case _:
                raise ValueError(f"{_EXPECTED}, not {each!r:.80}")
    return Tokenised(sentence.split()).record(id, objects)


def _argument(role: str, term: str) -> Argument:
    return Argument(role, text=None if term.strip() == _IMPLICIT else term)
