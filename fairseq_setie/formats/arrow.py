"""The files in which Hugging Face's `datasets` saves a table: Parquet, and the Arrow files of `save_to_disk`."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import SetieError, located
from ..io.files import read_json

STATE, SPLITS = "state.json", "dataset_dict.json"
"""The files that make a folder one saved split, or several."""


def files(path: Path) -> list[Path]:
    """The Parquet or Arrow files that `path` stands for, in order. A text file stands for none."""
    if not path.is_dir():
        return [path] if path.suffix.lower() in (".parquet", ".arrow") else []
    if (path / SPLITS).is_file():
        with located(str(path / SPLITS)):
            splits = ", ".join(str(path / split) for split in read_json(path / SPLITS)["splits"])
        raise SetieError(f"{path}: this folder holds a data set's splits; give one of them: {splits}")
    if not (path / STATE).is_file():
        raise SetieError(f"{path}: there is no {STATE}; give a file, or a folder that `save_to_disk` wrote")
    with located(str(path / STATE)):
        return [path / each["filename"] for each in read_json(path / STATE)["_data_files"]]


def features(file: Path) -> dict[str, Any]:
    """How `datasets` describes each column, if it wrote the file."""
    with _opened(file) as (schema, _):
        described = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
        return described.get("info", {}).get("features", {})


def rows(file: Path, wanted: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield (place, JSON text) for each row. A column that is not `wanted` is only marked as present, with `true`."""
    with _opened(file) as (schema, batches):
        read, number = [name for name in schema.names if name in wanted], 0
        others = {name: True for name in schema.names if name not in wanted}
        for batch in batches:
            for row in batch.select(read).to_pylist():
                number += 1
                yield f"{file}: row {number}", json.dumps(row | others, default=str)


@contextmanager
def _opened(file: Path) -> Iterator[tuple[Any, Any]]:
    """The file's schema, and its batches of rows."""
    try:
        import pyarrow.ipc
        import pyarrow.parquet
    except ImportError:
        raise SetieError(f"{file}: reading this needs pyarrow; run pip install pyarrow") from None
    try:
        with file.open("rb") as handle:
            if file.suffix.lower() == ".parquet":
                table = pyarrow.parquet.ParquetFile(handle)
                yield table.schema_arrow, table.iter_batches(batch_size=1000)
            else:
                stream = pyarrow.ipc.open_stream(handle)
                yield stream.schema, stream
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        raise SetieError(f"{file}: cannot be read: {getattr(error, 'strerror', None) or error}") from None
