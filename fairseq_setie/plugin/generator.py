"""The hooks of `fairseq-generate`: a generator that finds object sets, and a scorer that reports their F1."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import register_scorer

from ..decoding import Decoding, predict
from ..files import replacing
from ..records import Object, Record
from ..scoring import summary

if TYPE_CHECKING:
    from .task import SetExtractionTask


class SetGenerator:
    current: ClassVar["SetGenerator"]
    """fairseq gives a scorer only strings, and no way to its task. This is how the scorer finds the records."""

    def __init__(self, task: "SetExtractionTask", model: Any, decoding: Decoding) -> None:
        self.task, self.model, self.decoding = task, model, decoding
        self.eos = task.target_dictionary.eos()
        self.predicted: dict[int, Record] = {}
        SetGenerator.current = self

    def generate(self, models: Any, sample: dict[str, Any], **_: Any) -> list[list[dict[str, Any]]]:
        """Also puts into `sample` what the `S-` and `T-` lines show."""
        self.dataset, indices = self.task.dataset(sample["subset"]), sample["id"].tolist()
        gold = [self.dataset.gold[index] for index in indices]
        predicted = predict(self.model, self.task.blueprint, gold, self.decoding)
        self.predicted.update(zip(indices, predicted, strict=True))

        printable, kinds = self.task.target_dictionary.printable, self.task.blueprint.schema.kinds
        sample["net_input"]["src_tokens"] = printable([record.text for record in gold])
        sample["target"] = printable(
            [_line([item for item in record.objects if item.kind in kinds]) for record in gold]
        )
        hypotheses = []
        for record in predicted:
            log_scores = torch.tensor([item.score for item in record.objects]).log()
            tokens = printable([_line(record.objects)])[0]
            hypotheses.append(
                [
                    {
                        "tokens": tokens,
                        "score": float(log_scores.sum()),
                        "alignment": None,
                        "positional_scores": log_scores,
                    }
                ]
            )
        return hypotheses

    def finish(self) -> str:
        """Write the records, if asked to, and score them."""
        indices = sorted(self.predicted)
        if self.task.cfg.records:
            with replacing(Path(self.task.cfg.records)) as path:
                path.write_text("".join(self.predicted[index].to_json() + "\n" for index in indices), encoding="utf-8")
        counts = self.dataset.counts(indices, [self.predicted[index] for index in indices])
        return summary(counts, self.dataset.measure, self.dataset.rule)


def _line(objects: Sequence[Object]) -> str:
    return "{" + ", ".join(map(str, objects)) + "}"


@register_scorer("set_f1", dataclass=FairseqDataclass)
class SetScorer:
    def __init__(self, cfg: Any) -> None:
        self.generator = SetGenerator.current

    def add_string(self, reference: str, prediction: str) -> None:
        pass

    def result_string(self) -> str:
        return self.generator.finish()
