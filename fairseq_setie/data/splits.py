"""Keeping validation and test apart from training: the held-out tenth, and the texts that splits share."""

import logging
from collections.abc import Collection, Hashable, Mapping, Sequence
from hashlib import blake2b
from random import Random
from typing import NamedTuple

from ..errors import SetieError
from ..records import Record

logger = logging.getLogger(__name__)


class Outline(NamedTuple):
    """What is kept in memory of each record."""

    id: str
    text: bytes
    """A digest of the text without its white space, so that a tokenised copy is the same text."""
    kinds: frozenset[str]

    @classmethod
    def of(cls, record: Record) -> "Outline":
        digest = blake2b("".join(record.text.split()).encode(errors="surrogatepass"), digest_size=16).digest()
        return cls(record.id, digest, frozenset(item.kind for item in record.objects))

    def has(self, kinds: Collection[str]) -> bool:
        return not self.kinds.isdisjoint(kinds)


def held_out(outlines: Sequence[Outline], kinds: Collection[str], seed: int) -> set[int]:
    """The indices of the records to hold out: a tenth of the texts, such that both parts have objects of `kinds`.

    Records with the same text stay together, unless all objects are in that one text.
    """
    annotated = [index for index, outline in enumerate(outlines) if outline.has(kinds)]
    if len(annotated) < 2:
        raise SetieError("one record with objects is too few to hold some out for validation; give more, or --valid")
    by_text = len({outlines[index].text for index in annotated}) > 1
    numbers: dict[Hashable, int] = {}
    groups = [numbers.setdefault(each.text if by_text else index, len(numbers)) for index, each in enumerate(outlines)]
    random, with_objects = Random(seed), sorted({groups[index] for index in annotated})
    held = set(random.sample(range(len(numbers)), max(1, len(numbers) // 10)))
    if held.isdisjoint(with_objects):
        held = (held - {min(held)}) | {random.choice(with_objects)}
    elif held.issuperset(with_objects):
        held.remove(random.choice(with_objects))
    return {index for index, group in enumerate(groups) if group in held}


def report_shared(outlines: Mapping[str, Sequence[Outline]]) -> None:
    """Warn if records of another split have a text that is also in the training split."""
    trained = {outline.text for outline in outlines["train"]}
    for split, records in outlines.items():
        if split != "train" and (shared := [record.id for record in records if record.text in trained]):
            logger.warning(
                f"{split}: {len(shared):,} of {len(records):,} records have a text that is also in training "
                f"(the first is record {shared[0]}); scores on them flatter the model, so keep each text in one split"
            )
