"""The statistics of a prepared split, which are logged and, for training, stored in the model's config."""

import logging
from collections import Counter
from dataclasses import dataclass, field, replace

from ..errors import SetieError
from ..models.config import ModelConfig
from ..records import Record
from ..schema import Schema
from ..targets.rules import broken
from ..targets.units import Example

logger = logging.getLogger(__name__)

_SHOWN = 12
"""With over twice this many labels, only this many of the commonest and of the rarest are listed."""


@dataclass
class Summary:
    schema: Schema
    records: int = 0
    sources: int = 0
    orderings: int = 0
    single_sentences: int = 0
    longest_source: int = 0
    """The most subwords of text in one source, without its prompt, special tokens and context."""
    longest_target: int = 0
    cuts: set[str] = field(default_factory=set)
    shown: set[str] = field(default_factory=set)
    """Those of the schema's rules that an example breaks."""
    labels: dict[str, Counter[str]] = field(default_factory=dict)
    attributes: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)
    """The values of each of the schema's attributes, by its kind and name."""
    notes: Counter[str] = field(default_factory=Counter)
    first_noted: dict[str, str] = field(default_factory=dict)
    """For each note, the id of the first record that it concerns."""

    def add_record(self, record: Record) -> None:
        """Count a record and its labels. Call it after `examples_of` has added the record's notes to `notes`."""
        self.records += 1
        for item in record.objects:
            if self.schema.labels(item.kind):
                self.labels.setdefault(item.kind, Counter())[item.label] += 1
            for name in item.attributes.keys() & self.schema.attributes_of(item.kind):
                self.attributes.setdefault((item.kind, name), Counter())[item.attributes[name]] += 1
        for note, count in self.notes.items():
            if count:
                self.first_noted.setdefault(note, record.id)

    def add_example(self, example: Example, orderings: int, length: int) -> None:
        source = example.source
        self.sources += 1
        self.orderings += orderings
        self.single_sentences += source.sentences == 1
        self.longest_source = max(self.longest_source, source.end_positions[-1] + 1 - source.start_positions[0])
        self.longest_target = max(self.longest_target, length)
        self.cuts |= example.cuts
        self.shown |= broken(example.objects, self.schema, set(self.schema.rules) - self.shown)

    def report(self, split: str) -> None:
        logger.info(f"{split}: {self.records:,} records in {self.sources:,} windows, with {self.orderings:,} orderings")
        for kind, labels in sorted(self.labels.items()):
            logger.info(f"  {labels.total():,} of the kind {kind}: {_listed(labels)}")
        for (kind, name), values in sorted(self.attributes.items()):
            logger.info(f"  {values.total():,} of the kind {kind} with the attribute {name}: {_listed(values)}")
        for note, id in sorted(self.first_noted.items()):
            logger.warning(f"  {note}: {self.notes[note]:,} (the first in record {id})")

    def restricted(self) -> Schema:
        """The schema, which now forbids all that this split never shows and that it does not allow outright."""
        possible = {*self.shown, *self.schema.allow}
        return replace(self.schema, forbid=[rule for rule in self.schema.rules if rule not in possible])

    def recorded_in(self, config: ModelConfig) -> ModelConfig:
        """`config`, with this split's lengths and kinds of cut, so that extraction windows text as training did."""
        if not self.longest_target:
            raise SetieError("none of the training objects can be expressed, so there is nothing to learn")
        return replace(
            config,
            longest_source=self.longest_source,
            longest_target=self.longest_target,
            by_sentence=self.single_sentences >= 0.9 * self.sources,
            cuts=sorted(self.cuts),
        )


def _listed(counts: Counter[str]) -> str:
    listed = [f"{name} {count:,}" for name, count in counts.most_common()]
    return ", ".join(listed if len(listed) <= 2 * _SHOWN else [*listed[:_SHOWN], "…", *listed[-_SHOWN:]])
