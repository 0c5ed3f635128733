"""The protocol for a kind of model: all that the rest of the project asks of one.

A kind's own module imports torch and numpy only inside its methods, so that commands can list the targets without them.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

from ..decoding.marginals import Claim, Marginals
from ..errors import SetieError
from ..targets.units import Example, Ids, Ordering

if TYPE_CHECKING:
    import torch
    from torch import Tensor, nn

    from ..decoding import Decoding
    from ..records import Record
    from ..set_learning.sampling import Sampling
    from ..targets import Target
    from ..text.tokenizer import Tokenizer
    from .backbones.architecture import Architecture
    from .config import ModelConfig
    from .engines import Graph
    from .validation import Validation


class FairseqNames(NamedTuple):
    """What `fairseq-train` takes as --task, --arch and --criterion. The first criterion is the default."""

    task: str = "set_extraction"
    arch: str = "setie"
    criteria: tuple[str, ...] = ("set_loss",)


class Augmentation(NamedTuple):
    """How the training text is changed, afresh in each epoch."""

    typos: float = 0.0
    """The share of the words that are misspelt."""
    lower_case: float = 0.0
    """The share of the records that are put in lower case."""
    joining: float = 0.0
    """For data of single sentences, the chance that one is read together with the next of its batch."""


UNCHANGED = Augmentation()


class Recipe(NamedTuple):
    """The defaults of training that differ by kind. Kinds that share a task share its scheduler and patience."""

    scheduler: str = "polynomial_decay"
    patience: int = -1
    negatives: bool = True
    """Whether data without empty records gets made-up ones."""
    orderings: bool = True
    """Whether a source is stored with several orderings of its units."""
    average: float = 0.0
    """With --arch setie, the weights that are kept are a mean over about this share of the latest updates."""
    augmentation: Augmentation = UNCHANGED


class Schedule(NamedTuple):
    """The defaults of training that may depend on the amount of data."""

    batch_size: int = 16
    epochs: int = 20


Ordered = tuple[Example, Sequence[Ordering]]
"""An example, and the orderings of its units."""


class TrainingSources(Protocol):
    """The sources of a split, as they are in this epoch."""

    def examples(self, indices: Iterable[int]) -> list[Example]:
        """Those sources with their offsets and objects."""

    def ordered(self, indices: Iterable[int]) -> list[Ordered]:
        """As `examples`, each with its orderings."""

    def sequences(self, indices: Iterable[int]) -> list[tuple[Sequence[int], list[Ids]]]:
        """The ids of each source, and those of each of its orderings. This is faster, but needs a `SequenceTarget`."""


class ModelKind(ABC):
    """A way to extract objects: its target formats, its model, and how that is trained and run."""

    targets: ClassVar[Mapping[str, type[Target]]]
    """By their names for --target."""
    fairseq: ClassVar[FairseqNames] = FairseqNames()
    recipe: ClassVar[Recipe] = Recipe()
    links_titles: ClassVar[bool] = False
    """Whether the model reads the links from words to the passages that they name."""
    stock: dict[str, Any] | None = None
    """The options of a stock fairseq architecture, if the model is one."""

    @property
    def graphs(self) -> tuple[Graph, ...]:
        """If `predict` asks nothing of its model but these, as of an `Engine`, the model can be exported to ONNX."""
        return ()

    @abstractmethod
    def describe(self, backbone: str, target: str) -> tuple[Architecture, Tokenizer]:
        """The sizes and the tokenizer of `backbone`. Raises `SetieError` if it cannot serve `target`."""

    @abstractmethod
    def build(self, config: ModelConfig, dropout: float = 0.0) -> nn.Module:
        """A model whose weights are yet to be loaded."""

    @abstractmethod
    def initialise(
        self,
        model: Any,
        config: ModelConfig,
        backbone: str,
        earlier: tuple[ModelConfig, dict[str, Tensor]] | None = None,
    ) -> None:
        """Give a built model its first weights: those of `backbone`, or of an `earlier` model with the same one."""

    def load(self, config: ModelConfig, weights: dict[str, Tensor]) -> nn.Module:
        """A model with stored `weights`. Raises `ValueError` if they do not fit."""
        from .weights import fill

        fill(model := self.build(config), weights)
        return model

    @abstractmethod
    def learning_rate(self, config: ModelConfig) -> float:
        """The default."""

    def schedule(self, sources: int) -> Schedule:
        """The default for a training split with that many sources."""
        return Schedule()

    @abstractmethod
    def loss_inputs(self, config: ModelConfig, sources: TrainingSources, indices: Sequence[int]) -> dict[str, Any]:
        """What the criterion needs of those sources: at least a "batch" for the model, and its "ntokens".

        For `set_loss`, the model maps the batch to the log-probability of each step of each ordering, [orderings,
        steps]. The batch has its number of sources as `size`, and each ordering's `lengths` and `sample_ids`. A
        model with candidates returns a pair: those log-probabilities, and the loss of each source's candidates.
        """

    @abstractmethod
    def predict(self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding) -> list[Record]:
        """`records`, with the objects that `model` finds in place of their own."""

    def marginals(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding
    ) -> list[Marginals]:
        """For each record, what an ensemble averages. By default it has only the objects of `predict`."""
        return [
            {Claim(replace(item, score=None)): config.calibration.marginal(item.score or 0) for item in each.objects}
            for each in self.predict(model, config, records, replace(decoding, threshold=None))
        ]

    def precision(self, config: ModelConfig, device: torch.device) -> str:
        """The default of extraction on `device`."""
        return "fp32"

    def check(self, decoding: Decoding) -> None:  # noqa: B027 (a kind may take all the settings)
        """Raise `SetieError` for a setting that `predict` would ignore."""

    def validation(self, config: ModelConfig, decoding: Decoding, untuned: bool) -> Validation:
        """How a model is scored and calibrated in training. By default it is only scored."""
        from .validation import Validation

        return Validation(config, decoding, untuned)

    def n_best(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding, n: int
    ) -> list[list[Record]]:
        """For each record its prediction, and then the likeliest other sets, up to `n` in all."""
        raise SetieError(f"a {config.target_format} model gives only one set of objects; leave out --nbest")

    def ordering_shares(
        self, model: Any, config: ModelConfig, examples: Iterable[tuple[str, Example]], sampling: Sampling
    ) -> Iterator[tuple[str, list[float]]]:
        """For each example with several orderings: its id, and each ordering's share of the probability."""
        raise SetieError(f"a {config.target_format} model knows no orderings")
