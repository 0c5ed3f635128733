"""The blueprint: all that defines a model except its weights. Data, checkpoints and exports each hold one."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .errors import SetieError
from .files import read_json, write_json
from .modeling.architecture import Architecture
from .modeling.transformer import Transformer
from .records import Record
from .schema import Schema
from .sources import Source, sources_of
from .subwords import Specials, Subwords
from .targets import TARGETS, Pointer, Target

VERSION = 1
"""Of prepared data, checkpoints and exported models. A change to what any of them stores raises it."""


@dataclass(frozen=True)
class Blueprint:
    target_format: str
    schema: Schema
    subwords: Subwords
    architecture: Architecture | None
    """None without a pretrained backbone."""
    window: int
    """Sentences share a source up to this many subwords."""
    inside_words: bool = True
    """Whether a span may start or end inside a word, as some did in training."""
    longest_target: int = 0
    noise: float = 0.0

    @cached_property
    def target(self) -> Target:
        return TARGETS[self.target_format](self.schema, self.subwords, self.noise)

    @property
    def points(self) -> bool:
        return isinstance(self.target, Pointer)

    @property
    def vocabulary(self) -> int:
        needed = self.subwords.size + (0 if self.points else len(self.target.symbols))
        return max(needed, self.architecture.vocabulary if self.architecture else 0)

    def sources(self, record: Record) -> Iterator[Source]:
        return sources_of(record, self.subwords, self.target.prompt, self.window, self.inside_words)

    def transformer(self, dropout: float = 0.0) -> Transformer:
        """A model of this shape, with its weights yet to be loaded."""
        if self.architecture is None:
            raise SetieError("this data was prepared with no backbone, so it needs a stock --arch such as transformer")
        symbols = len(self.target.symbols) if self.points else None
        return Transformer(self.architecture, self.vocabulary, symbols, dropout)

    def to_dict(self) -> dict[str, Any]:
        """Plain values only, which JSON holds and `torch.load` accepts without running code."""
        return {
            "version": VERSION,
            "target_format": self.target_format,
            "schema": self.schema.to_dict(),
            "tokenizer": self.subwords.definition,
            "specials": asdict(self.subwords.specials),
            "architecture": self.architecture and asdict(self.architecture),
            "window": self.window,
            "inside_words": self.inside_words,
            "longest_target": self.longest_target,
            "noise": self.noise,
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], origin: object) -> "Blueprint":
        if stored.get("version") != VERSION:
            raise SetieError(
                f"{origin} has format version {stored.get('version')}, and this fairseq-setie reads "
                f"version {VERSION}; upgrade fairseq-setie"
            )
        return cls(
            stored["target_format"],
            Schema(**stored["schema"]),
            Subwords(stored["tokenizer"], Specials(**stored["specials"])),
            stored["architecture"] and Architecture(**stored["architecture"]),
            *(stored[name] for name in ("window", "inside_words", "longest_target", "noise")),
        )

    def save(self, path: Path, **extra: Any) -> None:
        """Write this and `extra` as JSON to `path`, with the tokenizer in a file beside it."""
        stored = self.to_dict()
        path.with_name("tokenizer.json").write_text(stored.pop("tokenizer"), encoding="utf-8")
        write_json(path, stored | extra)

    @classmethod
    def load(cls, path: Path) -> tuple["Blueprint", dict[str, Any]]:
        """The blueprint at `path`, and all that is stored there."""
        stored = read_json(path)
        tokenizer = path.with_name("tokenizer.json").read_text(encoding="utf-8")
        return cls.from_dict(stored | {"tokenizer": tokenizer}, path.parent), stored
