"""What the kinds of model that generate sets have in common: set decoding, n-best lists and the orderings' shares."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, cast

from ..decoding.choice import choose, unless_vetoed
from ..decoding.marginals import Marginals, Sets
from ..decoding.nbest import n_best
from ..decoding.options import Decoding
from ..records import Record
from ..set_learning.rewards import Parser, Steps, advantages
from ..set_learning.sampling import Sampling
from ..targets.units import Example
from ..text.sources import Source
from .config import ModelConfig
from .kind import FairseqNames, ModelKind, Ordered

if TYPE_CHECKING:
    from .validation import Validation

_SHARES_BATCH = 16


class GenerativeKind(ModelKind):
    fairseq = FairseqNames(criteria=("set_loss", "seq2set"))

    @abstractmethod
    def batch(self, config: ModelConfig, ordered: Sequence[Ordered]) -> Any:
        """What the model scores those orderings from."""

    @abstractmethod
    def likely_sets(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding
    ) -> list[list[Sets]]:
        """For each window of each record, the objects and the log-probability of each hypothesis."""

    @abstractmethod
    def generate(self, model: Any, config: ModelConfig, sources: Sequence[Source], sample: bool) -> list[Steps]:
        """One sequence for each source: a drawn one, or else the greedy one."""

    @abstractmethod
    def generated_batch(self, config: ModelConfig, sources: Sequence[Source], sequences: Sequence[Steps]) -> Any:
        """What the model scores the `sequences` of `generate` from."""

    def rollouts(
        self, model: Any, config: ModelConfig, examples: Sequence[Example], shaping: bool
    ) -> tuple[Any, list[list[float]]]:
        """For Seq2Set: the batch of a drawn sequence for each example, and the advantage of each of its steps."""
        sources, target = [example.source for example in examples], cast(Parser, config.target)
        drawn, greedy = (self.generate(model, config, sources, sample) for sample in (True, False))
        gains = [advantages(*each, target, shaping) for each in zip(drawn, greedy, examples, strict=True)]
        return self.generated_batch(config, sources, drawn), gains

    def predict(self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding) -> list[Record]:
        settings = config.calibration, decoding, config.schema
        return [
            replace(record, objects=tuple(choose(windows, *settings)))
            for record, windows in zip(records, self.likely_sets(model, config, records, decoding), strict=True)
        ]

    def marginals(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding
    ) -> list[Marginals]:
        return [
            {claim: x for sets in windows for claim, x in unless_vetoed(sets, config.calibration, decoding).items()}
            for windows in self.likely_sets(model, config, records, decoding)
        ]

    def validation(self, config: ModelConfig, decoding: Decoding, untuned: bool) -> Validation:
        from .validation import SetValidation

        return SetValidation(config, decoding, untuned)

    def n_best(
        self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding, n: int
    ) -> list[list[Record]]:
        settings = config.calibration, decoding, config.schema
        return [
            [replace(record, objects=tuple(each)) for each in n_best(windows, *settings, n)]
            for record, windows in zip(records, self.likely_sets(model, config, records, decoding), strict=True)
        ]

    def ordering_shares(
        self, model: Any, config: ModelConfig, examples: Iterable[tuple[str, Example]], sampling: Sampling
    ) -> Iterator[tuple[str, list[float]]]:
        import torch

        ordered = ((id, (example, sampling.orderings(example.units, id))) for id, example in examples)
        several = ((id, each) for id, each in ordered if len(each[1]) > 1)
        while chunk := list(islice(several, _SHARES_BATCH)):
            with torch.inference_mode():
                log_probs, _ = with_candidate_losses(model(self.batch(config, [each for _, each in chunk])))
            sets = log_probs.sum(1).split([len(orderings) for _, (_, orderings) in chunk])
            yield from ((id, each.softmax(0).tolist()) for (id, _), each in zip(chunk, sets, strict=True))


def with_candidate_losses(output: Any) -> tuple[Any, Any]:
    """A model's output as its log-probabilities [orderings, steps], and its candidates' losses [sources] or None."""
    return output if isinstance(output, tuple) else (output, None)
