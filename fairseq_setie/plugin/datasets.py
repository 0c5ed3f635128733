"""Datasets: of sources for training, of whole records for evaluation, and of lines for `fairseq-interactive`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any, cast

import numpy as np
import torch
from fairseq.data import FairseqDataset

from ..errors import SetieError
from ..examples import Example, examples_of
from ..modeling.batches import Batch, batched
from ..records import Record
from ..sampling import Ids, Sampling, Unit
from ..schema import Schema
from ..scoring import Counts, Rule, count, headline
from ..tagging.tagger import Sentences
from ..targets import Bio
from ..typos import misspelt
from .binarized import Split
from .dictionary import Vocabulary

_FEW_WINDOWS = 4
"""A record with more keeps them for the epoch, or each would cost the reading of all."""


class IndexDataset(FairseqDataset):
    """An item is only an index. The collater reads the data, and assembles the batch."""

    can_reuse_epoch_itr_across_epochs = False  # or batches and random orderings would stay those of epoch 1

    def __init__(self, sizes: np.ndarray) -> None:
        super().__init__()
        self.sizes = sizes

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return int(index)

    def num_tokens(self, index: int) -> int:
        return int(self.sizes[index])

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> tuple[np.ndarray, list[int]]:
        """No sample is too large: one that exceeds `--max-tokens` is a batch of its own."""
        return indices, []

    def batch_by_size(
        self, indices: Iterable[int], max_tokens: int | None = None, max_sentences: int | None = None, **_: Any
    ) -> list[list[int]]:
        """fairseq's own can drop the last batch."""
        return list(batched(indices, self.num_tokens, max_sentences, max_tokens))


class SourceDataset(IndexDataset):
    """An item is a source. With `typos`, that share of its words is misspelt, afresh in each epoch."""

    def __init__(self, split: Split, seed: int, typos: float = 0.0) -> None:
        super().__init__(split.tokens)
        self.split, self.seed, self.typos, self.epoch = split, seed, typos, 1
        self.blueprint = replace(split.blueprint, by_sentence=False)  # or a window of several would be split
        self._long_records: dict[int, list[Example]] = {}

    def set_epoch(self, epoch: int) -> None:
        self.epoch, self._long_records = epoch, {}

    def ordered_indices(self) -> np.ndarray:
        """At random, not by length: packed batches waste nothing on padding."""
        return np.random.default_rng([self.seed, self.epoch]).permutation(len(self))

    def examples(self, indices: Iterable[int]) -> list[Example]:
        """Those sources with their offsets and objects, which only the gold records hold.

        Typos can move the edges of a record's windows, so its items share out whatever windows it has now.
        """
        first, examples = self.split.first_windows, []
        for index in indices:
            record = int(first.searchsorted(index, side="right")) - 1
            count = first[record + 1] - first[record]
            windows = self._long_records.get(record) or self._windows(record)
            if count > _FEW_WINDOWS:
                self._long_records[record] = windows
            examples += windows[min(index - first[record], len(windows) - 1) :: count]
        return examples

    def _windows(self, record: int) -> list[Example]:
        gold, seed = self.split.gold(record), f"{self.seed} {self.epoch} {record}"
        typed = misspelt(gold, self.typos, Random(seed)) if self.typos else gold
        return examples_of(typed, self.blueprint, seed, Counter())

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        """A process that has run out of batches gets a filler. fairseq's own voids the count of a whole update."""
        return self._sample(indices or [0]) | {"subset": self.split.name, "filler": not indices}

    def _sample(self, indices: Sequence[int]) -> dict[str, Any]:
        raise NotImplementedError


class TrainingDataset(SourceDataset):
    """Sources with all their orderings. `sampling` replaces the stored orderings, as `typos` needs it to."""

    def __init__(self, split: Split, seed: int, typos: float = 0.0, sampling: Sampling | None = None) -> None:
        super().__init__(split, seed, typos)
        self.sampling = sampling

    def targets(self, index: int, units: Sequence[Unit] | None = None) -> list[Ids]:
        units = self.split.units(index) if units is None else units
        if self.sampling is None:
            orderings = self.split.orderings(index)
        else:
            orderings = self.sampling.orderings(units, f"{self.seed} {self.epoch} {index}")
        return self.blueprint.target.sequences(units, orderings)

    def _sample(self, indices: Sequence[int]) -> dict[str, Any]:
        if self.typos:
            typed = [(index, each) for index in indices for each in self.examples([index])]
            pairs = [(each.source.ids, self.targets(index, each.units)) for index, each in typed]
        else:
            pairs = [(self.split.source(index), self.targets(index)) for index in indices]
        batch = Batch.of(*zip(*pairs, strict=True))
        return {"batch": batch, "sources": list(indices), "ntokens": int(batch.lengths.sum())}


class TaggedDataset(SourceDataset):
    """Sources with a tag for each word."""

    def _sample(self, indices: Sequence[int]) -> dict[str, Any]:
        examples, target = self.examples(indices), cast(Bio, self.blueprint.target)
        tags = torch.tensor([tag for each in examples for tag in target.tags(each.objects, each.source)])
        return {"batch": Sentences.of([each.source for each in examples]), "tags": tags, "ntokens": len(tags)}


class EvaluationDataset(IndexDataset):
    """An item is a gold record. With `windows`, a batch also holds what the loss of its records needs.

    A `shard` of (i, n) takes only the i-th of n runs of records, counted from 0.
    """

    def __init__(
        self, split: Split, schema: Schema, windows: SourceDataset | None, shard: tuple[int, int] = (0, 1)
    ) -> None:
        part, parts = shard
        if not 0 <= part < parts <= split.records:
            raise SetieError(
                f"--shard-id must be from 0 to below --num-shards, and that at most the {split.records} records "
                f"of {split.name}, not {part} and {parts}"
            )
        self.shard = range(split.records * part // parts, split.records * (part + 1) // parts)
        super().__init__(np.diff(np.concatenate([[0], split.tokens.cumsum()])[split.first_windows]))
        self.split, self.windows = split, windows
        self.gold: list[Record] = [split.gold(index) for index in range(split.records)]
        self.labels = sorted({*schema.entities, *(item.label for record in self.gold for item in record.objects)})
        self.measure = headline(self.gold, schema.kinds)
        self.rule = Rule.for_gold(self.gold, symmetric=frozenset(schema.symmetric))

    def counts(self, gold: Sequence[Record], predicted: Sequence[Record]) -> Counts:
        pairs = zip(gold, predicted, strict=True)
        return sum(
            (count(one.objects, other.objects, self.measure, self.rule, one.text) for one, other in pairs), Counts()
        )

    def ordered_indices(self) -> np.ndarray:
        return np.array(sorted(self.shard, key=lambda index: len(self.gold[index].text)))

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        if not indices:
            return {}
        sample = {"id": torch.tensor(indices), "subset": self.split.name}
        if self.windows is None:
            return sample | {"net_input": {}}
        first = self.split.first_windows
        sources = [each for index in indices for each in range(first[index], first[index + 1])]
        return sample | self.windows.collater(sources) if sources else sample


class TypedDataset(IndexDataset):
    def __init__(self, lines: Sequence[str], vocabulary: Vocabulary) -> None:
        super().__init__(np.array([len(line) for line in lines]))
        self.lines, self.vocabulary = lines, vocabulary

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        tokens = self.vocabulary.printable([self.lines[index] for index in indices])
        return {"id": torch.tensor(indices), "net_input": {"src_tokens": tokens, "src_lengths": (tokens < 0).sum(1)}}
