"""What the name of an input says about its format and its files."""

from collections.abc import Iterator
from pathlib import Path

from ..formats import READERS, brat, text
from .option import Option

BY_SUFFIX = {".jsonl": "jsonl", ".conll": "conll", ".csv": "csv", ".tsv": "tsv"}
FORMAT = Option(
    f"the format of the annotated files: one of {', '.join(READERS)} (default: jsonl, unless the name ends in .conll)",
    metavar="FORMAT",
    choices=lambda: READERS,
)
SKIP_BAD = Option("go on without the records that have faults, and count them", bool)


def named_format(path: Path | None) -> str | None:
    """The format that the file's suffix names, if any."""
    return BY_SUFFIX.get(Path(path.name.removesuffix(".gz")).suffix.lower()) if path else None


def annotated_format(given: str | None, path: Path | None) -> str:
    """The format of a file that should hold objects. A table holds none, so its suffix does not count."""
    return given or ("conll" if named_format(path) == "conll" else "jsonl")


def files_read(path: Path | None, format: str | None) -> Iterator[Path | None]:
    """The files that the records at `path` come from."""
    if path and format == "brat":
        yield from brat.files(path)
    else:
        yield from text.files(path) if path and path.is_dir() and format in ("text", "paragraphs") else [path]
