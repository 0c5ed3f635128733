"""From pandas objects to texts and records, and from records to a DataFrame."""

import json
import math
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ..errors import SetieError
from ..records import Record
from .flat_table import COLUMNS, headings, object_rows, own_fields


def to_dataframe(records: Iterable[Record]) -> Any:
    """Make the flat table that `--to csv` writes, as a pandas DataFrame. It needs the `pandas` extra.

    Args:
        records: The records, usually from `Extractor.extract`.

    Returns:
        A row for each object, and one for each record without any. The fields of `meta` follow the usual columns.
        Scores and offsets are numbers, and an empty cell is a missing value. If an argument is discontinuous, its
        columns of offsets hold strings such as "4; 19". Unlike in a csv file, no text is escaped or cut.

    Example:
        >>> from fairseq_setie import Argument, Object, Record, to_dataframe
        >>> dish = Object("entity", "dish", (Argument.at("Try the soup.", "mention", [(8, 12)]),), score=0.9)
        >>> table = to_dataframe([Record("1", "Try the soup.", (dish,))])
        >>> table[["id", "label", "score", "arg1_text", "arg1_start"]]
          id label  score arg1_text  arg1_start
        0  1  dish    0.9      soup           8
    """
    import pandas

    rows, fields, own = [], [], {}
    for record in records:
        for cells in object_rows(record):
            rows.append([record.id, record.text, *(cell or None for cell in cells)])
            fields.append(own_fields(record))
    table = pandas.DataFrame(rows, columns=COLUMNS, dtype="string")
    offsets = [
        name for name in COLUMNS if name.endswith(("_start", "_end")) and not table[name].str.contains(";").any()
    ]
    names = list(dict.fromkeys(chain(*fields)))
    for name, heading in zip(names, headings(names), strict=True):
        values = pandas.Series([each.get(name) for each in fields], dtype=object).to_numpy()
        own[heading] = pandas.array(values)  # with a missing value, other ways of inferring round large ints
    return table.astype({"score": float} | dict.fromkeys(offsets, "Int64")).join(pandas.DataFrame(own))


def unframed(texts: Any, column: str | None) -> Any:
    """The texts of a Series or the rows of a DataFrame, with a missing text as a blank one. Else `texts` itself."""
    pandas = sys.modules.get("pandas")  # whoever holds one has imported it
    if pandas and isinstance(texts, pandas.DataFrame):
        return _rows(texts, column)
    if column is not None:
        raise TypeError(f"column= is for a pandas DataFrame, not a {type(texts).__name__}")
    return _texts(texts) if pandas and isinstance(texts, pandas.Series) else texts


def _texts(series: Any) -> Iterator[Any]:
    return ("" if is_missing else text for text, is_missing in zip(series, series.isna(), strict=True))


def _rows(frame: Any, column: str | None) -> Iterator[Record]:
    """A record for each row, as from a csv file: the other columns are its `meta`, and one named `id` is its id."""
    names = list(frame.columns)
    if len(set(map(str, names))) < len(names):
        raise SetieError(f"some columns of this DataFrame share a name; rename them: {names}")
    if column not in names:
        fault = "a DataFrame needs its column named" if column is None else f"there is no column {column!r}"
        raise SetieError(f"{fault}; give column= the one that holds the text: {', '.join(map(repr, names))}")
    others = frame.drop(columns=[column])
    cells = {
        str(name): zip(values, values.isna(), strict=True) for name, values in (*_named_levels(frame), *others.items())
    }
    id_column = next((name for name in cells if name.casefold() == "id"), None)
    for number, (text, *row) in enumerate(zip(_texts(frame[column]), *cells.values(), strict=True), 1):
        if not isinstance(text, str):
            raise TypeError(f"row {number} of the column {column!r} must be a str, not {text!r}")
        meta = {name: None if missing else _as_json(value) for name, (value, missing) in zip(cells, row, strict=True)}
        id = meta[id_column] if id_column else None
        yield Record(str(number if id is None else id), text, meta=meta or None)


def _named_levels(frame: Any) -> list[tuple[Any, Any]]:
    """The levels of the index that have a name, since they were columns once."""
    return [(name, frame.index.get_level_values(at)) for at, name in enumerate(frame.index.names) if name is not None]


def _as_json(value: Any) -> Any:
    """A cell as a JSON value. An array becomes a list, and a date or anything else that JSON lacks becomes a string."""
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    return json.loads(json.dumps(value, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each)))
