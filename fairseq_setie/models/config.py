"""A model's config: all that defines a model except its weights. Data, checkpoints and exports each hold one."""

from dataclasses import dataclass, field
from functools import cached_property

from ..decoding.calibration import Calibration
from ..errors import SetieError
from ..retrieval import Retrieval
from ..schema import Schema
from ..targets import Target
from ..text.sources import MAX_WINDOW
from ..text.tokenizer import Tokenizer
from ..text.windowing import Windowing
from .backbones.architecture import Architecture
from .backbones.table import family_of
from .kind import ModelKind
from .provenance import Provenance


@dataclass(frozen=True)
class ModelConfig:
    kind: ModelKind
    target_format: str
    schema: Schema
    tokenizer: Tokenizer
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
    folds_case: bool = True
    """Whether a sentence in capitals or title case is read in lower case."""
    vetoing: bool = False
    """Whether training's empty records were made up. If so, validation tunes `Calibration.veto`."""

    calibration: Calibration = field(default_factory=Calibration)
    provenance: Provenance = field(default_factory=Provenance)

    @cached_property
    def target(self) -> Target:
        return self.kind.targets[self.target_format](self.schema, self.tokenizer, self.noise)

    @property
    def vocabulary(self) -> int:
        """The number of rows in the model's embedding."""
        needed = self.tokenizer.size + self.target.new_tokens
        return max(needed, self.architecture.vocabulary if self.architecture else 0)

    @cached_property
    def windowing(self) -> Windowing:
        """How the model's sources are cut from a record."""
        capacity, prompt = self._capacity(), self.target.prompt
        limit = min(capacity, 2 * self.longest_source + 64)
        return Windowing(
            self.tokenizer,
            prompt,
            size=min(self.window, self.longest_source, limit),
            limit=limit,
            by_sentence=self.by_sentence,
            cuts=self.cuts,
            folds_case=self.folds_case,
            context=min(self.context, capacity + 2) + len(prompt) if self.context else 0,
            links=self.kind.links_titles and self.context > 0 and self.retrieval.titles,
        )

    def _capacity(self) -> int:
        """The most subwords of text that a source can hold, beside the prompt and two special tokens."""
        if self.architecture is None or family_of(self.architecture).layout.relative_positions:
            return MAX_WINDOW
        room = self.architecture.positions - len(self.target.prompt) - 2
        if room < self.architecture.positions // 4:
            raise SetieError("the schema's prompt leaves this backbone too little room for text; use a T5")
        return min(MAX_WINDOW, room)
