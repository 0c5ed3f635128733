"""Datasets: of sources for training, of whole records for evaluation, and of lines for `fairseq-interactive`."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from ..modeling.batches import Batch, batched
from ..records import Record
from ..sampling import Ids, Sampling
from ..schema import Schema
from ..scoring import Counts, Rule, count, headline
from ..targets import Target
from .binarized import Split
from .dictionary import Vocabulary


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


class TrainingDataset(IndexDataset):
    """An item is a source with all its orderings. `sampling`, if given, replaces the stored orderings."""

    def __init__(self, split: Split, target: Target, sampling: Sampling | None, seed: int) -> None:
        super().__init__(split.tokens)
        self.split, self.target, self.sampling, self.seed, self.epoch = split, target, sampling, seed, 1

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def ordered_indices(self) -> np.ndarray:
        """At random, not by length: packed batches waste nothing on padding."""
        return np.random.default_rng([self.seed, self.epoch]).permutation(len(self))

    def targets(self, index: int) -> list[Ids]:
        units = self.split.units(index)
        if self.sampling is None:
            orderings = self.split.orderings(index)
        else:
            orderings = self.sampling.orderings(units, f"{self.seed} {self.epoch} {index}")
        return self.target.sequences(units, orderings)

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        if not indices:
            return {}
        batch = Batch.of([self.split.source(index) for index in indices], [self.targets(index) for index in indices])
        return {
            "batch": batch,
            "subset": self.split.name,
            "sources": list(indices),
            "ntokens": int(batch.lengths.sum()),
        }


class EvaluationDataset(IndexDataset):
    """An item is a gold record. With `windows`, a batch also holds what the loss of its records needs."""

    def __init__(self, split: Split, schema: Schema, windows: TrainingDataset | None) -> None:
        super().__init__(np.diff(np.concatenate([[0], split.tokens.cumsum()])[split.first_windows]))
        self.split, self.windows = split, windows
        self.gold: list[Record] = [split.gold(index) for index in range(split.records)]
        self.measure = headline(self.gold, schema.kinds)
        self.rule = Rule.for_gold(self.gold, symmetric=frozenset(schema.symmetric))

    def counts(self, indices: Sequence[int], predicted: Sequence[Record]) -> Counts:
        pairs = zip(indices, predicted, strict=True)
        return sum(
            (
                count(self.gold[index].objects, record.objects, self.measure, self.rule, record.text)
                for index, record in pairs
            ),
            Counts(),
        )

    def ordered_indices(self) -> np.ndarray:
        return np.argsort([len(record.text) for record in self.gold], kind="stable")

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        if not indices:
            return {}
        sample = {"id": torch.tensor(indices), "subset": self.split.name}
        if self.windows is None:
            return sample | {"net_input": {}}
        first = self.split.first_windows
        return sample | self.windows.collater(
            [each for index in indices for each in range(first[index], first[index + 1])]
        )


class TypedDataset(IndexDataset):
    def __init__(self, lines: Sequence[str], vocabulary: Vocabulary) -> None:
        super().__init__(np.array([len(line) for line in lines]))
        self.lines, self.vocabulary = lines, vocabulary

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        tokens = self.vocabulary.printable([self.lines[index] for index in indices])
        return {"id": torch.tensor(indices), "net_input": {"src_tokens": tokens, "src_lengths": (tokens < 0).sum(1)}}
