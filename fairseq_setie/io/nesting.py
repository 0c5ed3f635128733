"""The limit on how deep JSON may nest, which keeps Python from overflowing its stack on parsing or pickling it."""

from array import array
from itertools import accumulate

MAX_NESTING = 100
TOO_DEEP = f"JSON may nest at most {MAX_NESTING} lists and objects in each other; flatten this, or make it a string"

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # as signed bytes, 1 for an opening and -1 for a closing
_OTHERS = bytes(set(range(256)) - set(b'[{]}"'))


def check_nesting(text: str) -> None:
    """Raise `ValueError` if the JSON in `text` nests beyond the limit. It need not be valid."""
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    unescaped = text.encode("ascii", "ignore").replace(b"\\\\", b"").replace(b'\\"', b"")
    steps_and_quotes = unescaped.translate(_STEPS, _OTHERS).replace(b'""', b"")
    steps = b"".join(steps_and_quotes.split(b'"')[::2])  # every other part lies inside a string
    if max(accumulate(array("b", steps)), default=0) > MAX_NESTING:
        raise ValueError(TOO_DEEP)
