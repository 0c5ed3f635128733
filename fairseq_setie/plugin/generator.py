"""The hooks of `fairseq-generate`: a generator that finds object sets, and a scorer that reports their F1."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import register_scorer

from ..extractor import Extractor
from ..outputs import replacing
from ..records import Record
from ..scoring import summary

if TYPE_CHECKING:
    from .task import ExtractionTask


class SetGenerator:
    current: ClassVar["SetGenerator"]
    """fairseq gives a scorer only strings, and no way to its task. This is how the scorer finds the records."""

    def __init__(self, task: "ExtractionTask", extractor: Extractor) -> None:
        self.task, self.extractor = task, extractor
        self.vocabulary = task.target_dictionary
        self.eos = self.vocabulary.eos()
        self.predicted: dict[int, Record] = {}
        SetGenerator.current = self

    def generate(self, sample: dict[str, Any]) -> list[list[dict[str, Any]]]:
        if "subset" not in sample:  # fairseq-interactive
            typed = [self.vocabulary.string(ids) for ids in sample["net_input"]["src_tokens"]]
            return [[self._hypothesis(each)] for each in self.extractor.extract(typed)]

        self.dataset, indices = self.task.dataset(sample["subset"]), sample["id"].tolist()
        gold = [self.dataset.gold[index] for index in indices]
        predicted = self.extractor.extract(gold)
        self.predicted.update(zip(indices, predicted, strict=True))
        # What the S- and T- lines show.
        sample["net_input"]["src_tokens"] = self.vocabulary.printable([record.text for record in gold])
        sample["target"] = self.vocabulary.printable([self._line(record) for record in gold])
        return [[self._hypothesis(record)] for record in predicted]

    def _hypothesis(self, record: Record) -> dict[str, Any]:
        """Its positional scores are those of its objects."""
        scores = torch.tensor([item.score for item in record.objects]).log()
        tokens = self.vocabulary.printable([self._line(record)])[0]
        return {"tokens": tokens, "score": float(scores.sum()), "alignment": None, "positional_scores": scores}

    def _line(self, record: Record) -> str:
        return (
            "{" + ", ".join(str(item) for item in record.objects if item.kind in self.task.blueprint.schema.kinds) + "}"
        )

    def finish(self) -> str:
        """Write the records, if asked to, and score them."""
        indices = sorted(self.predicted)
        if self.task.cfg.records:
            with replacing(Path(self.task.cfg.records)) as path:
                path.write_text("".join(self.predicted[index].to_json() + "\n" for index in indices), encoding="utf-8")
        counts = self.dataset.counts(indices, [self.predicted[index] for index in indices])
        return summary(counts, self.dataset.measure, self.dataset.rule)


@register_scorer("set_f1", dataclass=FairseqDataclass)
class SetScorer:
    def __init__(self, cfg: Any) -> None:
        self.generator = SetGenerator.current

    def add_string(self, reference: str, prediction: str) -> None:
        pass

    def result_string(self) -> str:
        return self.generator.finish()
