"""Checking that predictions and gold hold the same texts in the same order."""

from collections.abc import Sequence
from itertools import count

from ..errors import SetieError
from ..records import Record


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
