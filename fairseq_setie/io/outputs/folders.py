"""The kinds of folder that this project writes, and which of the files in one are its own."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..files import DATA_MANIFEST, INDEX_MANIFEST, MODEL_CARD, MODEL_CONFIG
from .stamps import is_stamped


class FolderKind(NamedTuple):
    name: str
    marker: str | None
    """The file that every folder of this kind has. A kind without one is written only to a new or empty folder."""
    pattern: str = ""
    """A regular expression for the relative paths that this project writes there. A folder's path ends in a slash."""
    card: str | None = None
    """A file that is this project's only as long as its stamp holds."""

    def entries(self, folder: Path, prefix: str = "") -> Iterator[Path]:
        """The files and folders below `folder` that are the marker or the card, or match the pattern."""
        for path in folder.iterdir():
            name = prefix + path.name + "/" * is_real_folder(path)
            if name == self.marker or re.fullmatch(self.pattern, name) or (name == self.card and is_stamped(path)):
                yield path
                if name.endswith("/"):
                    yield from self.entries(path, name)


_CHECKPOINT = r"checkpoint(_best|_last|\d+|_\d+_\d+|\.best_.+)\.pt"
_OF_MODEL = r"tokenizer\.json|model\.safetensors|setie-\w+\.onnx(\.data)?"

MODEL = FolderKind("model", MODEL_CONFIG, rf"{_OF_MODEL}|member-\d+/({MODEL_CONFIG}|{_OF_MODEL})?", MODEL_CARD)
DATA = FolderKind("data folder", DATA_MANIFEST, r"tokenizer\.json|(train|valid|test)\.[a-z]+\.(bin|idx)")
INDEX = FolderKind("index", INDEX_MANIFEST, r"meta\.json|\.managed\.json|\.tantivy-\w+\.lock|[0-9a-f]{32}\.[\w.]+")
WORK = FolderKind(
    "work folder",
    "run",
    rf"(pretraining\.|student\.)?trained|(pretraining\.)?data/({DATA_MANIFEST}|{DATA.pattern})?"
    rf"|(pretraining\.|student\.)?checkpoints/({_CHECKPOINT}(\.tmp)?|\.{_CHECKPOINT}\.(partial|lock))?",
)


def kind_of(folder: Path) -> FolderKind | None:
    return next((kind for kind in (MODEL, DATA, INDEX, WORK) if (folder / str(kind.marker)).is_file()), None)


def own_entries(folder: Path) -> set[Path]:
    """What this project wrote in `folder`. All else there is the user's."""
    kind = kind_of(folder)
    return set(kind.entries(folder)) if kind else set()


def is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
