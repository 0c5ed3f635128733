"""Records as a flat table with a row for each object, which csv, tsv and DataFrames share."""

from collections.abc import Iterator
from typing import Any

from ..records import Argument, Object, Record

_ARGUMENT = "role", "type", "text", "start", "end"
COLUMNS = (
    *("id", "text", "kind", "label", "score"),
    *(f"arg{number}_{name}" for number in (1, 2) for name in _ARGUMENT),
    *("other_arguments", "attributes"),
)


def object_rows(record: Record) -> list[list[str]]:
    """For each object, its cells in the `COLUMNS` after id and text. A record without objects has one blank row."""
    return [_object(item) for item in record.objects] or [_padded([], len(COLUMNS) - 2)]


def own_fields(record: Record) -> dict[str, Any]:
    """The record's `meta` by column, without a column that only repeats its id."""
    fields = record.meta if isinstance(record.meta, dict) else {} if record.meta is None else {"meta": record.meta}
    return {
        str(name): value
        for name, value in fields.items()
        if str(name).casefold() != "id" or (value is not None and str(value).strip() not in ("", record.id))
    }


def headings(names: list[str]) -> Iterator[str]:
    """`names`, with `meta.` before any that one of the usual columns has."""
    taken = {*COLUMNS, *names}
    for name in names:
        if name in COLUMNS:
            while name in taken:
                name = f"meta.{name}"
        yield name


def _object(item: Object) -> list[str]:
    two = [cell for argument in item.arguments[:2] for cell in _argument(argument)]
    others = "; ".join(map(str, item.arguments[2:]))
    score = "" if item.score is None else str(item.score)
    attributes = "; ".join(map("=".join, item.attribute_pairs))
    return [item.kind, item.label, score, *_padded(two, 2 * len(_ARGUMENT)), others, attributes]


def _argument(argument: Argument) -> list[str]:
    starts, ends = ("; ".join(str(span[side]) for span in argument.spans) for side in (0, 1))
    return [argument.role, argument.type or "", argument.text or "", starts, ends]


def _padded(cells: list[str], width: int) -> list[str]:
    return cells + [""] * (width - len(cells))
