"""pandas objects as input. pandas itself is never imported for them: whoever holds one has done that."""

import json
import math
import sys
from collections.abc import Iterator
from typing import Any

from ..errors import SetieError
from ..records import Record


def unframed(texts: Any, column: str | None) -> Any:
    """The texts of a Series or the rows of a DataFrame, with a missing text as a blank one. Else `texts` itself."""
    pandas = sys.modules.get("pandas")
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
