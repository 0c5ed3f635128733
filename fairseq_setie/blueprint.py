"""The blueprint: all that defines a model except its weights. Data, checkpoints and exports each hold one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

from .calibration import Calibration
from .errors import SetieError
from .fields import check_fields
from .files import DATA_MANIFEST, MODEL_CONFIG, write_json
from .modeling.architecture import Architecture
from .modeling.layers import ACTIVATIONS
from .modeling.transformer import Transformer
from .passages import append_context
from .records import Record
from .retrieval import Retrieval
from .sampling import Sampling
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
_PARTS = {
    "schema": Schema,
    "tokenizer": str,
    "specials": Specials,
    "architecture": Architecture | None,
    "calibration": Calibration,
    "retrieval": Retrieval,
}


@dataclass
class _SplitSize:
    records: int
    sources: int


_EXTRAS: dict[str, dict[str, Any]] = {
    MODEL_CONFIG: {"stock": dict[str, Any] | None},
    DATA_MANIFEST: {"backbone": str | None, "sampling": Sampling, "splits": dict[str, _SplitSize]},
}
"""What each file holds beside the blueprint."""


@contextmanager
def undamaged(origin: object) -> Iterator[None]:
    """Report whatever goes wrong while something stored is rebuilt as damage to `origin`."""
    try:
        yield
    except Exception as error:  # torch, safetensors and sentencepiece each have their own, and `tokenizers` a bare one
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
        cause = (getattr(error, "strerror", None) or cause).strip().partition("\n")[0] or type(error).__name__
        state = "cannot be read" if isinstance(error, OSError) else "is damaged"
        raise SetieError(f"{origin} {state}: {cause}; restore it from a copy, or make it again") from None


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
    def from_dict(cls, stored: dict[str, Any], origin: object, tokenizer_origin: object = None) -> "Blueprint":
        """The inverse of `to_dict`. Raises `SetieError` for any fault, naming the file that `stored` came from."""
        with undamaged(origin):
            check_fields(stored, {"version": int})
        if not 1 <= stored["version"] <= VERSION:
            raise SetieError(
                f"{origin} has format version {stored['version']}, and this fairseq-setie reads "
                f"versions 1 to {VERSION}; upgrade fairseq-setie"
            )
        with undamaged(origin):
            stored, kinds = _from_version_1(stored) if stored["version"] == 1 else stored, get_type_hints(cls)
            check_fields(stored, {name: kinds[name] for name in _PLAIN_FIELDS} | _PARTS)
        with undamaged(tokenizer_origin or f"the tokenizer in {origin}"):
            subwords = Subwords(stored["tokenizer"], Specials(**stored["specials"]))
        with undamaged(origin):
            blueprint = cls(
                schema=Schema(**stored["schema"]),
                subwords=subwords,
                architecture=stored["architecture"] and Architecture(**stored["architecture"]),
                calibration=Calibration(**stored["calibration"]),
                retrieval=Retrieval(**stored["retrieval"]),
                **{name: stored[name] for name in _PLAIN_FIELDS},
            )
            blueprint._check_values()
        return blueprint

    def _check_values(self) -> None:
        """Refuse those that have the right type, but would fail only when the first text is read."""
        shape, subwords, calibration = self.architecture, self.subwords, self.calibration
        possible = {
            "target_format": self.target_format in TARGETS,
            "window": self.window > 0,
            "longest_source": self.longest_source >= 0,
            "longest_target": self.longest_target >= 0,
            "context": self.context >= 0,
            "specials": all(0 <= (id or 0) < subwords.size for id in asdict(subwords.specials).values()),
            "calibration": min(calibration.temperature, calibration.cutoff, calibration.slope) > 0,
            "schema": all(roles for kind in self.schema.kinds for roles in self.schema.labels(kind).values()),
        }
        if shape:
            possible |= {
                "architecture.family": shape.family in ("bart", "t5", "bert", "encoder"),
                "architecture.activation": shape.activation in ACTIVATIONS,
                "architecture.start_id": 0 <= shape.start_id < shape.vocabulary,
                "architecture.positions": shape.positions > 0,
            }
        if impossible := [name for name, holds in possible.items() if not holds]:
            raise ValueError(f"the field {impossible[0]} has an impossible value")
        if shape and not subwords.fits(shape.vocabulary):
            raise ValueError(f"its tokenizer has {subwords.size:,} tokens, and its embedding only {shape.vocabulary:,}")

    def save(self, path: Path, **extra: Any) -> None:
        """Write this and `extra` as JSON to `path`, with the tokenizer in a file beside it."""
        stored = self.to_dict()
        path.with_name(TOKENIZER).write_text(stored.pop("tokenizer"), encoding="utf-8")
        write_json(path, stored | extra)

    @classmethod
    def load(cls, path: Path) -> tuple["Blueprint", dict[str, Any]]:
        """The blueprint at `path`, and all that is stored there."""
        with undamaged(path):
            if not isinstance(stored := json.loads(path.read_text(encoding="utf-8-sig")), dict):
                raise ValueError("it holds no JSON object")
        with undamaged(beside := path.with_name(TOKENIZER)):
            tokenizer = beside.read_text(encoding="utf-8")
        blueprint = cls.from_dict(stored | {"tokenizer": tokenizer}, path, beside)
        with undamaged(path):
            check_fields(stored, _EXTRAS.get(path.name, {}))
        return blueprint, stored


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    """With the fields that version 2 added."""
    return stored | {
        "context": 0,
        "vetoing": False,
        "retrieval": asdict(Retrieval()),
        "architecture": stored["architecture"] and {"config": ""} | stored["architecture"],
        "calibration": {"veto": 1.0} | stored["calibration"],
    }
