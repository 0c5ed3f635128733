"""`fairseq_setie.prepare` and `fairseq_setie.train`."""

from pathlib import Path
from typing import TYPE_CHECKING

from ..retrieval import Retrieval, Retriever
from . import child, preparing, running
from .keywords import taking
from .options import PrepareOptions, TrainOptions
from .process import as_command

if TYPE_CHECKING:
    from ..extractor import Extractor


@taking(PrepareOptions)
def prepare(options: PrepareOptions) -> Path:
    """Write annotated data as a folder that `fairseq-train` reads, as `setie prepare` does.

    Each of `train`, `valid` and `test` is a path, or an iterable of records. A record is a `Record`, or a dict with
    the fields of a line of a JSON lines file. The work runs in a child process, and its messages go to `sys.stderr`.

    Args:
        {options}

    Returns:
        The path of the folder.

    Raises:
        SetieError: An option or a record is invalid, a file cannot be read or written, `out` exists and `overwrite`
            is not set, or another run is writing there. Messages may spell an option as the command does: --out.

    Example:
        >>> import fairseq_setie
        >>> def record(text, dish):
        ...     arguments = [{"role": "mention", "text": dish}]
        ...     return {"text": text, "objects": [{"kind": "entity", "label": "dish", "arguments": arguments}]}
        >>> records = [record("The soup was cold.", "soup"), record("Try the noodles.", "noodles")]
        >>> data = fairseq_setie.prepare(records, backbone="facebook/bart-base", out="DATA")
        >>> (data / "setie-data.json").is_file()
        True
    """
    child.call(preparing.prepare, options)
    return Path(options.out)


@taking(TrainOptions)
def train(options: TrainOptions) -> "Extractor":
    """Train a model on annotated data and save it, as `setie train` does.

    Each of `train`, `valid` and `test` is a path, or an iterable of records. A record is a `Record`, or a dict with
    the fields of a line of a JSON lines file. `fairseq_flags` is one string, or a list of words.

    The work runs in a child process, on every visible GPU, and its progress and scores go to `sys.stderr`. After an
    interruption, the same call resumes from the last finished epoch.

    Args:
        {options}

    Returns:
        An `Extractor` with the best epoch's model. With an `index`, it retrieves context as training did.

    Raises:
        SetieError: An option, a flag or a record is invalid; a file cannot be read or written; `out` exists and
            `overwrite` is not set; another run is writing there; memory ran out; or the validation F1 is 0 after
            three epochs or more. Messages may spell an option as the command does: --out.
        RuntimeError: fairseq or torch failed in another way. The message holds the traceback.

    Example:
        >>> import fairseq_setie
        >>> extractor = fairseq_setie.train(
        ...     "train.jsonl", valid="valid.jsonl", epochs=10, fairseq_flags="--batch-size 8", out="MODEL"
        ... )
        >>> (record,) = extractor.extract("The soup was cold.")
        >>> print(*record.objects)
        NEG(aspect="soup"[4:8], opinion="cold"[13:17])
    """
    child.call(running.train, options)
    with as_command():  # building a model draws random numbers, and a stock one imports fairseq
        from ..extractor import Extractor

        retriever = Retriever(options.index, options.applied_to(Retrieval())) if options.index else None
        return Extractor.load(Path(options.out), index=retriever)
