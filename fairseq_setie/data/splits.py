"""Keeping validation and test apart from training: the held-out tenth, and the texts that splits share."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from hashlib import blake2b
from itertools import islice
from random import Random
from typing import NamedTuple

from ..errors import SetieError
from ..records import Record

logger = logging.getLogger(__name__)

Label = tuple[str, str]
"""A kind and a label."""


class Outline(NamedTuple):
    """What is kept in memory of each record."""

    id: str
    text: bytes
    """A digest of the text without its white space, so that a tokenised copy is the same text."""
    labels: tuple[Label, ...]
    """That of each object."""

    @classmethod
    def of(cls, record: Record) -> Outline:
        digest = blake2b("".join(record.text.split()).encode(errors="surrogatepass"), digest_size=16).digest()
        return cls(record.id, digest, tuple((item.kind, item.label) for item in record.objects))

    def labels_of(self, kinds: Collection[str]) -> list[Label]:
        return [label for label in self.labels if label[0] in kinds]


def letters_digest(text: str) -> bytes:
    """A digest of only the letters and digits, in any case, so that another corpus's copy of a text has it too."""
    return blake2b("".join(filter(str.isalnum, text.casefold())).encode(), digest_size=16).digest()


def held_out(outlines: Sequence[Outline], kinds: Collection[str], seed: int) -> set[int]:
    """The indices of the records to hold out: a tenth of the texts, such that both parts have objects of `kinds`.

    Records with the same text stay together, unless all objects are in that one text.
    """
    annotated = [index for index, outline in enumerate(outlines) if outline.labels_of(kinds)]
    if len(annotated) < 2:
        raise SetieError("one record with objects is too few to hold some out for validation; give more, or --valid")
    by_text = len({outlines[index].text for index in annotated}) > 1
    numbers: dict[Hashable, int] = {}
    groups = [numbers.setdefault(each.text if by_text else index, len(numbers)) for index, each in enumerate(outlines)]
    labels: list[set[Label]] = [set() for _ in numbers]
    for index in annotated:
        labels[groups[index]].update(outlines[index].labels_of(kinds))
    held = _covering_sample(labels, max(1, len(labels) // 10), Random(seed))
    if not any(labels[group] for group in held):  # each text has a label of its own
        held[-1:] = [groups[annotated[0]]]
    chosen = set(held)
    return {index for index, group in enumerate(groups) if group in chosen}


def _covering_sample(labels: Sequence[set[Label]], size: int, random: Random) -> list[int]:
    """Up to `size` random indices of `labels`. The others keep every label, and these have as many as fit."""
    order = random.sample(range(len(labels)), size)
    order += random.sample(sorted(set(range(len(labels))).difference(order)), len(labels) - size)
    holders: dict[Label, list[int]] = defaultdict(list)
    for index in order:
        for label in sorted(labels[index]):
            holders[label].append(index)
    held, counts = list[int](), Counter[Label]()

    def can_take(index: int) -> bool:
        return all(counts[label] + 1 < len(holders[label]) for label in labels[index])

    def can_return(index: int) -> bool:
        return all(counts[label] > 1 for label in labels[index])

    for index in islice(filter(can_take, order), size):
        held.append(index)
        counts.update(labels[index])
    for label in sorted(holders, key=lambda label: -len(holders[label])):
        if not counts[label] and (new := next(filter(can_take, holders[label]), None)) is not None:
            held.append(new)
            counts.update(labels[new])
            old = next(filter(can_return, held), new)
            held.remove(old)
            counts.subtract(labels[old])
    return held


def report_shared(outlines: Mapping[str, Sequence[Outline]]) -> None:
    """Warn if records of another split have a text that is also in the training split."""
    trained = {outline.text for outline in outlines["train"]}
    for split, records in outlines.items():
        if split != "train" and (shared := [record.id for record in records if record.text in trained]):
            logger.warning(
                f"{split}: {len(shared):,} of {len(records):,} records have a text that is also in training "
                f"(the first is record {shared[0]}); scores on them flatter the model, so keep each text in one split"
            )
