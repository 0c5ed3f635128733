"""The one exception that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class SetieError(Exception):
    """A fault in the user's input, options or stored files, as opposed to a bug.

    Its one argument is the message, which names the cause and, where there is one, the way out. The `setie` command
    prints that message without a traceback.
    """


@contextmanager
def located(place: str) -> Iterator[None]:
    """Turn an error raised while parsing one piece of input into `SetieError("place: cause")`."""
    try:
        yield
    except KeyError as error:
        raise SetieError(f"{place}: the field {error} is missing; is the format right?") from None
    except (SetieError, ValueError) as error:
        raise SetieError(f"{place}: {error}") from None
    except (AttributeError, IndexError, RecursionError, TypeError) as error:
        raise SetieError(f"{place}: unexpected structure ({error}); is the format right?") from None


@contextmanager
def undamaged(origin: object) -> Iterator[None]:
    """Turn an error raised while loading stored data into a `SetieError` that names `origin` as damaged."""
    try:
        yield
    except Exception as error:  # torch, safetensors and sentencepiece each have their own, and `tokenizers` a bare one
        cause = f"the field {error} is missing" if isinstance(error, KeyError) else str(error)
        cause = (getattr(error, "strerror", None) or cause).strip().partition("\n")[0] or type(error).__name__
        state = "cannot be read" if isinstance(error, OSError) else "is damaged"
        raise SetieError(f"{origin} {state}: {cause}; restore it from a copy, or make it again") from None
