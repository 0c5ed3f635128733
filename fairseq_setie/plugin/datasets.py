"""Datasets: of sources for training, of whole records for evaluation, and of lines for `fairseq-interactive`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any, cast

import numpy as np
import torch
from fairseq.data import FairseqDataset

from ..compute.grids import batched
from ..data.augmentation import augmented, joined
from ..data.examples import examples_of
from ..errors import SetieError
from ..models.config import ModelConfig
from ..models.kind import UNCHANGED, Augmentation, Ordered
from ..records import Record
from ..schema import Schema
from ..scoring.metric import Metric
from ..set_learning.sampling import Sampling
from ..targets.sequence import SequenceTarget
from ..targets.units import Example, Ids, Ordering, Unit
from .binarized import Split
from .dictionary import Vocabulary

_FEW_WINDOWS = 4
"""The windows of a record with more than this are cached for the epoch, since making one means making all."""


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
        """Group `indices` into batches. fairseq's own method can drop the last batch."""
        return list(batched(indices, self.num_tokens, max_sentences, max_tokens))


class SourceDataset(IndexDataset):
    """An item is a source. `sampling` replaces the stored orderings, as any `augmentation` needs it to."""

    def __init__(
        self, split: Split, seed: int, augmentation: Augmentation = UNCHANGED, sampling: Sampling | None = None
    ) -> None:
        super().__init__(split.tokens)
        self.split, self.seed, self.augmentation, self.sampling, self.epoch = split, seed, augmentation, sampling, 1
        self.joining = augmentation.joining if split.config.by_sentence and not split.config.context else 0
        self.config = replace(split.config, by_sentence=False)  # or a window of several would be split
        self._wider = replace(self.config, longest_source=2 * self.config.longest_source)
        self._long_records: dict[int, list[Example]] = {}

    def set_epoch(self, epoch: int) -> None:
        self.epoch, self._long_records = epoch, {}

    def ordered_indices(self) -> np.ndarray:
        """A random order for each epoch. Sorting by length would gain nothing, since packed batches have no padding."""
        return np.random.default_rng([self.seed, self.epoch]).permutation(len(self))

    def examples(self, indices: Iterable[int]) -> list[Example]:
        """Those sources with their offsets and objects, which only the gold records hold."""
        return [example for _, example in self._examples(indices)]

    def _examples(self, indices: Iterable[int]) -> list[tuple[int, Example]]:
        """Each example with the index that it stands for. A joined one stands for the first of its two."""
        examples: list[tuple[int, Example]] = []
        waiting: Record | None = None
        for index in indices:
            record, own = self._own(index)
            if waiting and record and len(both := self._windows(joined(waiting, record), index, self._wider)) == 1:
                examples[-1], waiting = (examples[-1][0], both[0]), None
                continue
            examples += ((index, example) for example in own)
            waiting = record if Random(self._seed("joining", index)).random() < self.joining else None
        return examples

    def _own(self, index: int) -> tuple[Record | None, list[Example]]:
        """The examples of an item and, if they are one whole record, that record with its objects placed.

        Augmentation can move the edges of a record's windows, so its items share out whatever windows it has now.
        """
        first = self.split.first_windows
        number = int(first.searchsorted(index, side="right")) - 1
        count, whole = first[number + 1] - first[number], None
        if not (windows := self._long_records.get(number)):
            record = augmented(self.split.gold(number), self.augmentation, Random(self._seed(number)))
            windows = self._windows(record, number, self.config)
            whole = replace(record, objects=tuple(windows[0].objects)) if count == len(windows) == 1 else None
        if count > _FEW_WINDOWS:
            self._long_records[number] = windows
        return whole, windows[min(index - first[number], len(windows) - 1) :: count]

    def _windows(self, record: Record, number: int, config: ModelConfig) -> list[Example]:
        return examples_of(record, config, self._seed(number), Counter())

    def _seed(self, *names: object) -> str:
        return " ".join(map(str, (self.seed, self.epoch, *names)))

    def sequences(self, indices: Iterable[int]) -> list[tuple[Sequence[int], list[Ids]]]:
        """The ids of each source, and those of each of its orderings."""
        if not any(self.augmentation):
            return [(self.split.source(index), self.targets(index)) for index in indices]
        return [(each.source.ids, self.targets(index, each.units)) for index, each in self._examples(indices)]

    def targets(self, index: int, units: Sequence[Unit] | None = None) -> list[Ids]:
        """The ids of each ordering of a source's `units`, by default its stored ones."""
        units = self.split.units(index) if units is None else units
        return cast(SequenceTarget, self.config.target).sequences(units, self._orderings(index, units, self.sampling))

    def ordered(self, indices: Iterable[int]) -> list[Ordered]:
        """As `examples`, each with its orderings.

        Validation data is windowed as training was, which can change its units from the stored ones.
        """
        ordered: list[Ordered] = []
        for index, example in self._examples(indices):
            sampling = self.sampling or (None if example.units == self.split.units(index) else self.split.sampling)
            ordered.append((example, self._orderings(index, example.units, sampling)))
        return ordered

    def _orderings(self, index: int, units: Sequence[Unit], sampling: Sampling | None) -> Sequence[Ordering]:
        if sampling is None:
            return self.split.orderings(index)
        return sampling.orderings(units, self._seed(index))

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        """The batch of those sources, or a filler for a process that has run out of batches.

        fairseq's own dummy batch would reset the sample size of the whole update.
        """
        inputs = self.config.kind.loss_inputs(self.config, self, indices or [0])
        return inputs | {"subset": self.split.name, "filler": not indices}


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
        self.metric = Metric.for_gold(self.gold, schema)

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


class LineDataset(IndexDataset):
    """An item is a line that was typed into `fairseq-interactive`."""

    def __init__(self, lines: Sequence[str], vocabulary: Vocabulary) -> None:
        super().__init__(np.array([len(line) for line in lines]))
        self.lines, self.vocabulary = lines, vocabulary

    def collater(self, indices: Sequence[int]) -> dict[str, Any]:
        tokens = self.vocabulary.printable([self.lines[index] for index in indices])
        return {"id": torch.tensor(indices), "net_input": {"src_tokens": tokens, "src_lengths": (tokens < 0).sum(1)}}
