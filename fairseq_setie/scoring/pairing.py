"""Checking that predictions and gold hold the same texts in the same order."""

import logging
from collections import defaultdict, deque
from collections.abc import Sequence
from itertools import count

from ..errors import SetieError
from ..records import Record

logger = logging.getLogger(__name__)


def check_paired(gold: Sequence[Record], predicted: Sequence[Record]) -> None:
    """Check that two lists of records can be scored against each other.

    Records pair by position. Ids are not compared, since they may repeat.

    Args:
        gold: The annotated records.
        predicted: The records of predictions.

    Raises:
        SetieError: The lists differ in length, or a pair differs in its text or, if both have them, its tokens.
    """
    if len(gold) != len(predicted):
        raise SetieError(
            f"the number of records is {len(predicted)}, but {len(gold)} in gold; "
            "records pair by position, so each gold record needs one, even if it has no objects"
        )
    for number, (expected, found) in enumerate(zip(gold, predicted, strict=True), 1):
        if difference := _difference(expected, found):
            raise SetieError(
                f"record {number} (id {found.id}) differs from gold {difference}; "
                "records pair by position, so predict from the gold file, in its own format"
            )


def paired_by_text(gold: Sequence[Record], predicted: Sequence[Record], skipped: int, file: str) -> list[Record]:
    """The prediction for each record of `gold`, when records were left out of either file, so that positions differ.

    Up to `skipped` records of gold may lack one. They get an empty prediction, so that skipping hides no miss.
    """
    by_text: dict[str, deque[Record]] = defaultdict(deque)
    for record in predicted:
        by_text[record.text].append(record)
    found = [by_text[record.text].popleft() if by_text[record.text] else None for record in gold]
    missing = [record for record, prediction in zip(gold, found, strict=True) if prediction is None]
    if len(missing) > skipped:
        raise SetieError(
            f"{file}: no prediction has the text of {len(missing):,} records of gold (the first: {missing[0].id}); "
            "predict from the gold file, in its own format"
        )
    logger.warning(
        f"{file}: records were paired by their texts; predictions without gold, which are not scored: "
        f"{sum(map(len, by_text.values())):,}; gold without a prediction, whose objects are missed: {len(missing):,}"
    )
    return [prediction or Record(record.id, record.text) for record, prediction in zip(gold, found, strict=True)]


def _difference(gold: Record, predicted: Record) -> str | None:
    if gold.text != predicted.text:
        start = _first_mismatch(gold.text, predicted.text)
        excerpt = slice(max(start - 15, 0), start + 25)
        return f"in its text, at character {start}: {predicted.text[excerpt]!r}, not {gold.text[excerpt]!r}"
    if gold.tokens and predicted.tokens and gold.tokens != predicted.tokens:
        return f"in its tokens, at token {_first_mismatch(gold.tokens, predicted.tokens)}"
    return None


def _first_mismatch(one: Sequence[object], other: Sequence[object]) -> int:
    return next(index for index in count() if one[index : index + 1] != other[index : index + 1])
