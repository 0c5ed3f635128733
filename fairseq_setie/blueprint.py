"""The blueprint: all that defines a model except its weights. Data, checkpoints and exports each hold one."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .calibration import Calibration
from .errors import SetieError
from .files import read_json, write_json
from .modeling.architecture import Architecture
from .modeling.transformer import Transformer
from .passages import append_context
from .records import Record
from .retrieval import Retrieval
from .schema import Schema
from .sources import MAX_WINDOW, Source, sources_of
from .subwords import Specials, Subwords
from .tagging.tagger import Tagger
from .targets import TARGETS, Bio, Pointer, Target

TOKENIZER = "tokenizer.json"
VERSION = 2
"""Of prepared data, checkpoints and exported models. A change to what any of them stores raises it."""
_PLAIN_FIELDS = (
    "target_format",
    "window",
    "noise",
    "longest_source",
    "longest_target",
    "by_sentence",
    "cuts",
    "context",
    "vetoing",
)
_NEW_IN_2 = {"context": 0, "vetoing": False, "retrieval": {}}


@dataclass(frozen=True)
class Blueprint:
    target_format: str
    schema: Schema
    subwords: Subwords
    architecture: Architecture | None
    """None without a pretrained backbone."""
    window: int = MAX_WINDOW
    """Sentences share a source up to this many subwords."""
    noise: float = 0.0
    context: int = 0
    """Retrieved passages fill a source up to this many subwords. With 0 the model reads none."""
    retrieval: Retrieval = field(default_factory=Retrieval)

    # What training was like, so that the model meets the same at extraction:
    longest_source: int = MAX_WINDOW
    longest_target: int = 0
    by_sentence: bool = False
    """Whether nearly every source was one sentence."""
    cuts: list[str] | None = None
    """The kinds of place at which a span cut a word. None allows any."""
    vetoing: bool = False
    """Whether its empty records were made up. It is then unsure of real ones, so its doubt has to count as a no."""

    calibration: Calibration = field(default_factory=Calibration)

    @cached_property
    def target(self) -> Target:
        return TARGETS[self.target_format](self.schema, self.subwords, self.noise)

    @property
    def points(self) -> bool:
        return isinstance(self.target, Pointer)

    @property
    def tags(self) -> bool:
        return isinstance(self.target, Bio)

    @property
    def links(self) -> bool:
        """Whether the words that match a passage's title read that passage directly."""
        return self.tags and self.context > 0 and self.retrieval.titles

    @property
    def vocabulary(self) -> int:
        needed = self.subwords.size + (0 if self.points else len(self.target.symbols))
        return max(needed, self.architecture.vocabulary if self.architecture else 0)

    @cached_property
    def capacity(self) -> int:
        """The most subwords of text that a source can hold, beside the prompt and two special tokens."""
        if self.architecture is None or self.architecture.is_t5:
            return MAX_WINDOW
        room = self.architecture.positions - len(self.target.prompt) - 2
        if room < self.architecture.positions // 4:
            raise SetieError("the schema's prompt leaves this backbone too little room for text; use a T5")
        return min(MAX_WINDOW, room)

    def sources(self, record: Record) -> Iterator[Source]:
        limit = min(self.capacity, 2 * self.longest_source + 64)
        # Pre-tokenised text comes in the units that its makers chose, and is split only if it is too long.
        window = 1 if self.by_sentence and record.tokens is None else min(self.window, self.longest_source, limit)
        length = min(self.context, self.capacity + 2) + len(self.target.prompt)
        for source in sources_of(record, self.subwords, self.target.prompt, window, limit, self.cuts):
            if self.context:
                append_context(source, record, self.subwords, length, self.links)
            yield source

    def transformer(self, dropout: float = 0.0) -> Transformer:
        """A model of this shape, with its weights yet to be loaded."""
        if self.architecture is None:
            raise SetieError("this data was prepared with no backbone, so it needs a stock --arch such as transformer")
        symbols = len(self.target.symbols) if self.points else None
        return Transformer(self.architecture, self.vocabulary, symbols, dropout)

    def tagger(self, dropout: float = 0.0, encoder_dropout: float = 0.0) -> Tagger:
        assert self.architecture is not None
        return Tagger(self.architecture, len(self.schema.entities), self.links, dropout, encoder_dropout)

    def to_dict(self) -> dict[str, Any]:
        """Plain values only, which JSON holds and `torch.load` accepts without running code."""
        return {name: getattr(self, name) for name in _PLAIN_FIELDS} | {
            "version": VERSION,
            "schema": self.schema.to_dict(),
            "tokenizer": self.subwords.definition,
            "specials": asdict(self.subwords.specials),
            "architecture": self.architecture and asdict(self.architecture),
            "calibration": asdict(self.calibration),
            "retrieval": asdict(self.retrieval),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], origin: object) -> "Blueprint":
        if stored.get("version") == 1:
            stored = stored | _NEW_IN_2
        elif stored.get("version") != VERSION:
            raise SetieError(
                f"{origin} has format version {stored.get('version')}, and this fairseq-setie reads "
                f"versions 1 to {VERSION}; upgrade fairseq-setie"
            )
        return cls(
            schema=Schema(**stored["schema"]),
            subwords=Subwords(stored["tokenizer"], Specials(**stored["specials"])),
            architecture=stored["architecture"] and Architecture(**stored["architecture"]),
            calibration=Calibration(**stored["calibration"]),
            retrieval=Retrieval(**stored["retrieval"]),
            **{name: stored[name] for name in _PLAIN_FIELDS},
        )

    def save(self, path: Path, **extra: Any) -> None:
        """Write this and `extra` as JSON to `path`, with the tokenizer in a file beside it."""
        stored = self.to_dict()
        path.with_name(TOKENIZER).write_text(stored.pop("tokenizer"), encoding="utf-8")
        write_json(path, stored | extra)

    @classmethod
    def load(cls, path: Path) -> tuple["Blueprint", dict[str, Any]]:
        """The blueprint at `path`, and all that is stored there."""
        stored = read_json(path)
        tokenizer = path.with_name(TOKENIZER).read_text(encoding="utf-8")
        return cls.from_dict(stored | {"tokenizer": tokenizer}, path.parent), stored
