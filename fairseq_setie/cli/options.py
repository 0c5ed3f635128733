"""Options that several subcommands share, and the flags for a table of options."""

import argparse
from collections.abc import Collection
from dataclasses import MISSING
from typing import Any

from ..training.inputs import BY_SUFFIX, FORMAT, SKIP_BAD, annotated_format, files_read, named_format
from ..training.option import OVERWRITE, Declared, Options, declared
from ..training.values import kinds, positive, seed, share

__all__ = ["BY_SUFFIX", "annotated_format", "files_read", "kinds", "named_format", "positive", "seed", "share"]


def add_format(parser: argparse.ArgumentParser) -> None:
    _add(parser, Declared("format", FORMAT, None, keyword_only=True))
    add_skip_bad(parser)


def add_skip_bad(parser: argparse.ArgumentParser) -> None:
    _add(parser, Declared("skip_bad", SKIP_BAD, False, keyword_only=True))


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    _add(parser, Declared("overwrite", OVERWRITE, False, keyword_only=True))


def add_table(parser: Any, table: type[Options], only: Collection[str] = ()) -> None:
    """Add a flag for each option of `table`, or for those named in `only`, to a parser or a group."""
    groups: dict[str, Any] = {"": parser}
    for each in declared(table):
        if not only or each.name in only:
            if each.option.group not in groups:
                groups[each.option.group] = parser.add_argument_group(each.option.group)
            _add(groups[each.option.group], each)


def from_flags[Table: Options](table: type[Table], args: argparse.Namespace) -> Table:
    """The `table` with the parsed values of its flags."""
    return table(**{each.name: getattr(args, each.name) for each in declared(table)})


def _add(parser: argparse.ArgumentParser, each: Declared) -> None:
    option, flag = each.option, f"--{each.name.replace('_', '-')}"
    if each.default == ():  # the words after `--`
        parser.add_argument(each.name, nargs="*", metavar=option.metavar, help=each.help)
    elif option.parse is bool:
        action: Any = argparse.BooleanOptionalAction if each.default is None else "store_true"
        parser.add_argument(flag, action=action, help=each.help)
    else:
        need: dict[str, Any] = {"required": True} if each.default is MISSING else {"default": each.default}
        choices = option.choices() if option.choices else None
        parser.add_argument(flag, type=option.parse, choices=choices, metavar=option.metavar, help=each.help, **need)
