"""The one exception that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class SetieError(Exception):
    """A fault in the input or the options. The message names the cause; commands print no traceback."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Report whatever goes wrong while one piece of input is read as `place: cause`."""
    try:
        yield
    except KeyError as error:
        raise SetieError(f"{place}: the field {error} is missing; is the format right?") from None
    except (SetieError, ValueError) as error:
        raise SetieError(f"{place}: {error}") from None
    except (AttributeError, IndexError, RecursionError, TypeError) as error:
        raise SetieError(f"{place}: unexpected structure ({error}); is the format right?") from None
