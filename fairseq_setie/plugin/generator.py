"""The hooks of `fairseq-generate`: a generator that finds object sets, and a scorer that reports their F1."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import register_scorer

from .. import formats
from ..errors import SetieError
from ..extractor import Extractor
from ..records import Record
from ..retrieval.context import with_context
from ..scoring import summary
from .failures import without_traceback

if TYPE_CHECKING:
    from .task import ExtractionTask


class SetGenerator:
    current: ClassVar[SetGenerator]
    """fairseq gives a scorer only strings, and no way to its task. This is how the scorer finds the records."""

    def __init__(self, task: "ExtractionTask", extractor: Extractor, nbest: int) -> None:
        self.task, self.extractor, self.nbest = task, extractor, nbest
        self.vocabulary = task.target_dictionary
        self.eos = self.vocabulary.eos()
        self.predicted: dict[int, Record] = {}
        SetGenerator.current = self

    def generate(self, sample: dict[str, Any]) -> list[list[dict[str, Any]]]:
        if "subset" not in sample:  # fairseq-interactive
            if self.task.cfg.records:
                raise SetieError("fairseq-interactive writes no --records; use `setie extract`")
            lines = map(self.vocabulary.string, sample["net_input"]["src_tokens"])
            texts = [Record(str(number), line) for number, line in enumerate(lines, 1)]
            return [[*map(self._hypothesis, ranked)] for ranked in self._ranked(texts)]

        self.dataset, indices = self.task.dataset(sample["subset"]), sample["id"].tolist()
        gold = [self.dataset.gold[index] for index in indices]
        found = self._ranked(gold)
        self.predicted |= {index: ranked[0] for index, ranked in zip(indices, found, strict=True)}
        # What the S- and T- lines show.
        sample["net_input"]["src_tokens"] = self.vocabulary.printable([record.text for record in gold])
        sample["target"] = self.vocabulary.printable([self._line(record) for record in gold])
        return [[*map(self._hypothesis, ranked)] for ranked in found]

    def _ranked(self, records: list[Record]) -> list[list[Record]]:
        """For each record its prediction, and with --nbest the likeliest other sets."""
        if self.nbest == 1:
            return [[record] for record in self.extractor.extract(records)]
        extractor, config = self.extractor, self.extractor.config
        if extractor.retriever:
            records = with_context(records, config.windowing, extractor.retriever)
        return config.kind.n_best(extractor.model, config, records, extractor.decoding, self.nbest)

    def _hypothesis(self, record: Record) -> dict[str, Any]:
        """`record` as one of fairseq's hypotheses, whose positional scores are its objects' log-scores."""
        scores = torch.tensor([item.score for item in record.objects]).log()
        tokens = self.vocabulary.printable([self._line(record)])[0]
        return {"tokens": tokens, "score": float(scores.sum()), "alignment": None, "positional_scores": scores}

    def _line(self, record: Record) -> str:
        return "{" + ", ".join(str(item) for item in record.objects if item.kind in self.task.config.schema.kinds) + "}"

    def finish(self) -> str:
        """Write the records, if asked to, and score them."""
        indices = sorted(self.predicted)
        gold, predicted = [self.dataset.gold[at] for at in indices], [self.predicted[at] for at in indices]
        if self.task.cfg.records:
            formats.write(predicted, Path(self.task.cfg.records))
        metric = self.dataset.metric
        return summary(metric.counts(gold, predicted), metric.measure, metric.rule)


@register_scorer("set_f1", dataclass=FairseqDataclass)
class SetScorer:
    def __init__(self, cfg: Any) -> None:
        self.generator = SetGenerator.current

    def add_string(self, reference: str, prediction: str) -> None:
        pass

    @without_traceback()
    def result_string(self) -> str:
        return self.generator.finish()
