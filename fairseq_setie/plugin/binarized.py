"""Prepared data: fairseq's memory-mapped files, and a manifest.

Each split has a pair of files, `.bin` and `.idx`, for each column. Two columns have an item per record:

    gold        the record, as the bytes of its JSON
    windows     the indices of its sources

The others have an item per source:

    source      its ids
    units       the ids of its units, end to end, in reference order
    pieces      the length of each head, part and tail in `units`
    parts       the number of parts in each unit
    orderings   index tuples over the pieces, end to end
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDataset, MMapIndexedDatasetBuilder

from ..data.examples import examples_of
from ..data.summary import Summary
from ..errors import SetieError, undamaged
from ..formats import jsonl
from ..io.files import DATA_MANIFEST
from ..models.config import ModelConfig
from ..records import Record
from ..set_learning.sampling import Sampling
from ..storage.config import load_config, save_config
from ..targets.units import Ordering, Unit, pieces_of

logger = logging.getLogger(__name__)

_COLUMNS = {"gold": np.uint8} | dict.fromkeys(("windows", "source", "units", "pieces", "parts", "orderings"), np.int32)


def write(
    folder: Path,
    splits: Mapping[str, Iterable[Record]],
    config: ModelConfig,
    sampling: Sampling,
    backbone: str | None,
    seed: int,
) -> None:
    folder.mkdir()
    summaries = {}
    for split in sorted(splits, key="train".__ne__):
        summaries[split] = _write_split(folder / split, splits[split], config, sampling, seed)
        summaries[split].report(split)
        if split == "train":  # the other splits count the gold that its rules exclude
            config = replace(config, schema=summaries[split].restricted())
            if config.schema.forbid:
                logger.info("  not in training, and so never produced: %s", ", ".join(config.schema.forbid))
    sizes = {split: {"records": each.records, "sources": each.sources} for split, each in summaries.items()}
    final = summaries["train"].recorded_in(config)
    save_config(final, folder / DATA_MANIFEST, backbone=backbone, sampling=asdict(sampling), splits=sizes)


def _write_split(
    prefix: Path, records: Iterable[Record], config: ModelConfig, sampling: Sampling, seed: int
) -> Summary:
    builders = {name: MMapIndexedDatasetBuilder(f"{prefix}.{name}.bin", dtype) for name, dtype in _COLUMNS.items()}

    def add(**items: Any) -> None:
        for name, values in items.items():
            builders[name].add_item(torch.from_numpy(np.array(values, dtype=_COLUMNS[name])))

    summary = Summary(config.schema)
    for record in records:
        examples = examples_of(record, config, f"{seed} {summary.records}", summary.notes)
        windows = range(summary.sources, summary.sources + len(examples))
        add(gold=memoryview(record.to_json().encode()), windows=windows)
        summary.add_record(record)
        for example in examples:
            pieces = pieces_of(example.units)
            ids = [id for piece in pieces for id in piece]
            orderings = sampling.orderings(example.units, f"{seed} {summary.sources}")
            add(source=example.source.ids, units=ids, pieces=[len(piece) for piece in pieces])
            add(parts=[len(unit.parts) for unit in example.units], orderings=np.ravel(orderings))
            summary.add_example(example, len(orderings), len(ids))
    for name, builder in builders.items():
        add(**{name: [0]})  # a last item that nothing reads, since an empty file cannot be mapped
        builder.finalize(f"{prefix}.{name}.idx")
    return summary


class Prepared:
    """A folder that `write` made."""

    def __init__(self, folder: Path) -> None:
        if not (folder / DATA_MANIFEST).is_file():
            raise SetieError(
                f"{folder} is not prepared data, since it has no {DATA_MANIFEST}; make it with `setie prepare`"
            )
        self.folder = folder
        self.config, manifest = load_config(folder / DATA_MANIFEST)
        self.backbone: str | None = manifest["backbone"]
        self.sampling = Sampling(**manifest["sampling"])
        self.splits: dict[str, dict[str, Any]] = manifest["splits"]

    def split(self, name: str) -> Split:
        if name not in self.splits:
            raise SetieError(f"{self.folder} has no split {name!r}, only {' and '.join(self.splits)}; see --gen-subset")
        with undamaged(f"the split {name} of {self.folder}"):
            return Split(self.folder / name, self.config, self.sampling, **self.splits[name])


class Split:
    def __init__(self, prefix: Path, config: ModelConfig, sampling: Sampling, records: int, sources: int) -> None:
        self.name, self.config, self.sampling = prefix.name, config, sampling
        self.records, self.sources = records, sources
        self._columns = {name: MMapIndexedDataset(f"{prefix}.{name}") for name in _COLUMNS}
        self.first_windows = np.concatenate([[0], self._sizes("windows", records).cumsum()])
        """Record r has the sources from `first_windows[r]` to before `first_windows[r + 1]`."""
        source, units, pieces, orderings = (
            self._sizes(name, sources) for name in ("source", "units", "pieces", "orderings")
        )
        self.tokens = source + (units + 1) * (orderings // pieces.clip(min=1)).clip(min=1)
        """For each source, its tokens and those of all its orderings."""

    def _sizes(self, column: str, count: int) -> np.ndarray:
        return np.array(self._columns[column].sizes[:count], dtype=np.int64)  # a view would outlive its map

    def _item(self, column: str, index: int) -> list[int]:
        return self._columns[column][index].tolist()

    def gold(self, record: int) -> Record:
        return jsonl.parse(bytes(self._item("gold", record)).decode())

    def source(self, index: int) -> list[int]:
        return self._item("source", index)

    def units(self, index: int) -> list[Unit]:
        ids = iter(self._item("units", index))
        pieces = (tuple(islice(ids, length)) for length in self._item("pieces", index))
        return [Unit(next(pieces), tuple(islice(pieces, parts)), next(pieces)) for parts in self._item("parts", index)]

    def orderings(self, index: int) -> Sequence[Ordering]:
        flat, width = self._item("orderings", index), len(self._item("pieces", index))
        return [tuple(flat[start : start + width]) for start in range(0, len(flat), width)] if width else [()]
