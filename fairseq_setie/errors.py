"""The one exception that users are meant to see."""

from collections.abc import Container, Iterator
from contextlib import AbstractContextManager, contextmanager

_NOT_IN_LIGHT_INSTALL = {"fairseq", "huggingface_hub", "Levenshtein", "onnx_ir", "safetensors", "torch", "transformers"}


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


@contextmanager
def needing_packages(names: Container[str | None], message: str) -> Iterator[None]:
    """Turn the lack of one of these packages into a `SetieError`. Its name takes the place of `{}` in `message`."""
    try:
        yield
    except ModuleNotFoundError as error:
        if error.name not in names:
            raise
        raise SetieError(message.format(error.name)) from None


def needing_full_install() -> AbstractContextManager[None]:
    """Turn the lack of a package that the light install leaves out into a `SetieError`."""
    return needing_packages(
        _NOT_IN_LIGHT_INSTALL,
        "this needs {}, which is not installed. The light install runs only folders from "
        "`setie export --onnx`; for all else, run pip install . in a clone",
    )
