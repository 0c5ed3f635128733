"""How an option is declared once, and then serves as a flag of a command and as a keyword in Python.

A table of options is a dataclass whose fields read `name: Annotated[type, Option(…)] = default`.
"""

import os
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Iterator
from dataclasses import MISSING, dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ..errors import SetieError
from . import values


@dataclass(frozen=True)
class Option:
    help: str
    parse: Callable[[str], Any] = str
    """Turns a word of the command line into the value. `bool` marks a flag that takes no word."""
    metavar: str | None = None
    choices: Callable[[], Collection[str]] | None = None
    group: str = ""
    """Its heading in --help. Options with a heading are listed last."""
    convert: Callable[[str, Any], Any] | None = None
    """Takes the name and a Python value, for an option whose values are not all single words."""

    def checked(self, name: str, value: object) -> Any:
        """A Python `value` as the command would have parsed it. Raises `SetieError` if the command would refuse it."""
        if self.convert:
            return self.convert(name, value)
        if self.parse is bool:
            if not isinstance(value, bool):
                raise SetieError(f"{name}: expected True or False, not {value!r}")
            return value
        if self.parse is values.kinds and isinstance(value, list | tuple | set | frozenset):
            value = ",".join(map(str, value))
        if self.parse in (str, Path) and not isinstance(value, str | os.PathLike):
            raise SetieError(f"{name}: expected a name or a path, not {value!r:.60}")
        word = as_word(value)
        if self.choices and word not in self.choices():
            raise SetieError(f"{name}: {word!r} is not one of {', '.join(self.choices())}")
        try:
            return self.parse(word)
        except ArgumentTypeError as error:
            raise SetieError(f"{name}: {error}") from None


OVERWRITE = Option("replace the output if it exists", bool)


class Declared(NamedTuple):
    """One field of a table of options."""

    name: str
    option: Option
    default: Any
    """`MISSING` if the option is required."""
    keyword_only: bool

    @property
    def help(self) -> str:
        """The option's help, with its default if that is a name or a number."""
        is_shown = self.default not in (MISSING, None, False, ())
        return f"{self.option.help} (default: {self.default})" if is_shown else self.option.help


def declared(table: Any) -> Iterator[Declared]:
    """The options of a table, in the order in which help lists them."""
    for field in sorted(fields(table), key=lambda field: get_args(field.type)[1].group):
        yield Declared(field.name, get_args(field.type)[1], field.default, bool(field.kw_only))


@dataclass
class Options:
    """The base of each table. Making one checks its values."""

    def __post_init__(self) -> None:
        for each in declared(self):
            if (value := getattr(self, each.name)) is not each.default:
                setattr(self, each.name, each.option.checked(each.name, value))


def as_word(value: object) -> str:
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
