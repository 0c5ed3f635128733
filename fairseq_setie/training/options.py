"""The options of preparing and of training: each one's default, help and check."""

import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

from ..data.corpus import NEGATIVES, GivenRecords
from ..errors import SetieError, located
from ..io.files import Models, model_names
from ..models.table import all_targets
from ..records import Record
from ..set_learning.sampling import STRATEGIES, Sampling
from ..text.passages import BUDGET
from ..text.sources import MAX_WINDOW
from . import values
from .inputs import FORMAT, SKIP_BAD, files_read
from .option import OVERWRITE, Option, as_word
from .retrieval_options import RetrievalOptions
from .values import count, positive, share

Split = str | Path | Iterable[Record | Mapping[str, Any]]
_READING_FLAGS = "--start-from", "--restore-file", "--finetune-from-model"
_VALIDATING_FLAGS = "--valid", "--patience", "--best-checkpoint", "--keep-best"
"""How the flags start that have no effect without validation."""


def _split(name: str, value: Any) -> Path | GivenRecords:
    return Path(value) if isinstance(value, str | os.PathLike) else GivenRecords(name, value)


def _texts(name: str, value: Any) -> Path | GivenRecords:
    if hasattr(value, "columns"):
        raise SetieError(f"{name}: expected texts, not a table; give the column that holds them")
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        value = [{"text": each} if isinstance(each, str) else each for each in value]
    return _split(name, value)


def _models(name: str, value: Any) -> list[str | Path]:
    if not isinstance(value, str | os.PathLike | list | tuple):
        raise SetieError(f"{name}: expected a model's name or path, or a list of them, not {value!r:.60}")
    return model_names(value)  # type: ignore[arg-type]


def _words(name: str, value: Any) -> list[str]:
    if not isinstance(value, str | list | tuple):
        raise SetieError(f'{name}: expected a string such as "--lr 1e-4", or a list of its words, not {value!r:.60}')
    with located(name):
        words = shlex.split(value) if isinstance(value, str) else [*map(as_word, value)]
    if joined := [word for word in words if word.startswith("--") and " " in word.partition("=")[0]]:
        raise SetieError(f"{name}: give {joined[0]!r} as separate words, or all the flags as one string")
    return words


def _split_option(help: str) -> Option:
    return Option(help, Path, "FILE", convert=_split)


@dataclass
class PrepareOptions(RetrievalOptions):
    train: Annotated[Split, _split_option("the annotated training data")]
    valid: Annotated[Split | None, _split_option("the validation data (default: a seeded tenth of train)")] = None
    test: Annotated[Split | None, _split_option("the test data, which is only scored")] = None
    _: KW_ONLY
    format: Annotated[str | None, FORMAT] = None
    skip_bad: Annotated[bool, SKIP_BAD] = False
    out: Annotated[str | Path, Option("the folder to write the prepared data to", Path, "DATA")]
    overwrite: Annotated[bool, OVERWRITE] = False
    kinds: Annotated[
        str | Sequence[str] | None,
        Option("what to learn, such as entity,relation (default: all that the target can express)", values.kinds),
    ] = None
    schema: Annotated[
        str | Path | None,
        Option("a JSON file of labels, their names and symmetric relations (default: inferred)", Path, "FILE"),
    ] = None
    target: Annotated[
        str | None,
        Option(
            "the target format (default: spans if it suits the data and the backbone, else pointer)",
            choices=all_targets,
        ),
    ] = None
    backbone: Annotated[
        str | Path | None,
        Option("the pretrained model, by hub name or folder, or `none` (default: the target's)", metavar="NAME"),
    ] = None
    orderings: Annotated[int, Option("the most orderings of each set", positive, "K")] = Sampling.count
    nested: Annotated[bool, Option("also reorder an event's arguments, or a head's tails", bool)] = False
    sampling: Annotated[str, Option("how the orderings are chosen", choices=lambda: STRATEGIES)] = Sampling.strategy
    negatives: Annotated[
        float | None,
        Option(f"the rate of made-up empty records (default: {NEGATIVES}, if the data has hardly any)", share, "RATE"),
    ] = None
    noise: Annotated[float, Option("the rate of rejection noise, for the target sel", share, "RATE")] = 0.0
    window: Annotated[
        int, Option(f"sentences share a source up to this many subwords, at most {MAX_WINDOW}", positive, "N")
    ] = MAX_WINDOW
    sentencepiece: Annotated[
        str | Path | None, Option("a sentencepiece model to tokenize with, instead of a backbone", Path, "FILE")
    ] = None
    vocabulary: Annotated[
        int, Option("the size of the sentencepiece model that is trained for the backbone `none`", positive, "N")
    ] = 8000
    seed: Annotated[int, Option("the seed of all random choices", values.seed)] = 1
    context: Annotated[
        int | None,
        Option(
            f"passages fill a source up to this many subwords (default: {BUDGET}, if there is context or an index)",
            count,
            "N",
        ),
    ] = None
    index: Annotated[str | Path | None, Option("the index to retrieve each record's context from")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        name = self.target or "spans"  # which takes the same options as pointer
        target = all_targets()[name]
        if self.format in ("text", "paragraphs", "csv", "tsv"):
            raise SetieError(f"the {self.format} format holds no annotations to learn from; see docs/formats.md")
        if beyond := [kind for kind in self.kinds or () if kind not in target.kinds]:
            raise SetieError(f"--target {name} cannot express the kind {beyond[0]}; spans, pointer and sel express all")
        if target.needs_backbone and self.backbone_for(name) is None:
            raise SetieError(f"--target {name} needs a backbone; without one, choose rebel, text2event or sel")
        if self.sentencepiece and self.backbone not in (None, "none"):
            raise SetieError("a backbone brings its own tokenizer; give --backbone or --sentencepiece, not both")
        if self.noise and not target.takes_noise:
            raise SetieError("--noise belongs to --target sel")
        if self.index and self.context == 0:
            raise SetieError("with --context 0 the model reads no context, so it has no use for --index")
        for flag, size in ("--window", self.window), ("--context", self.context or 0):
            if size > MAX_WINDOW:
                raise SetieError(f"{flag} can be at most {MAX_WINDOW}, not {size}")

    def backbone_for(self, target: str) -> str | None:
        if self.backbone == "none" or self.sentencepiece:
            return None
        return str(self.backbone) if self.backbone else all_targets()[target].backbone

    @property
    def start_from(self) -> str | None:
        """The model whose weights training begins with."""
        return None

    @property
    def needs_valid(self) -> bool:
        """Whether to hold out a tenth however small it is. `fairseq-train` validates unless it is told not to."""
        return True

    @property
    def splits(self) -> dict[str, Path | GivenRecords]:
        """Those that were given."""
        return {name: split for name in ("train", "valid", "test") if (split := getattr(self, name)) is not None}

    @property
    def paths(self) -> list[Path]:
        """The splits that were given as paths."""
        return [split for split in self.splits.values() if isinstance(split, Path)]

    def inputs(self) -> list[str | Path | None]:
        """All that the run may read, and so must not replace."""
        files = (file for path in self.paths for file in files_read(path, self.format))
        return [*files, self.schema, self.sentencepiece, self.backbone, self.index, self.reranker]


@dataclass(kw_only=True)
class TrainOptions(PrepareOptions):
    out: Annotated[str | Path, Option("the folder to write the model to", Path, "MODEL")]
    epochs: Annotated[
        int | None, Option("passes over the training data (default: by its size and the target)", positive, "N")
    ] = None
    typos: Annotated[
        float | None, Option("misspell this share of the training words (default: by the target)", share, "RATE")
    ] = None
    unlabelled: Annotated[
        str | Path | Iterable[str | Record] | None,
        Option(
            "more text like that of --train, with a record on each line; a teacher labels it for the model",
            Path,
            "FILE",
            convert=_texts,
        ),
    ] = None
    teacher: Annotated[
        Models | None,
        Option(
            "the model that labels that text, or several as A:B (default: one trained on --train)",
            metavar="MODEL",
            convert=_models,
        ),
    ] = None
    keep_work: Annotated[bool, Option("keep MODEL.work, with the prepared data and the checkpoints", bool)] = False
    fairseq_flags: Annotated[
        str | Sequence[str | float | Path],
        Option("flags for fairseq-train, such as --lr 1e-4", metavar="-- FLAG", convert=_words),
    ] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if refused := {"--save-dir", "--no-save"} & set(self._flags_and_values()):
            raise SetieError(f"setie train exports the checkpoint that it saves, so it takes no {refused.pop()}")
        if self.teacher and not self.unlabelled:
            raise SetieError("--teacher needs --unlabelled, the text that it is to label")
        if self.unlabelled and "--restore-file" in self._flags_and_values():
            raise SetieError("--unlabelled trains several times, so it takes no --restore-file; use --start-from")

    @property
    def flags(self) -> list[str]:
        """What these options add to the command line of `fairseq-train`."""
        given = {"--seed": self.seed, "--max-epoch": self.epochs, "--typos": self.typos}
        own = (word for flag, value in given.items() if value is not None for word in (flag, value))
        return [*map(str, (*own, *self.fairseq_flags))]

    @property
    def start_from(self) -> str | None:
        return dict(pairwise(self._flags_and_values())).get("--start-from")

    @property
    def needs_valid(self) -> bool:
        return any(flag.startswith(_VALIDATING_FLAGS) for flag in self.flags)

    def inputs(self) -> list[str | Path | None]:
        models = (value for flag, value in pairwise(self._flags_and_values()) if flag in _READING_FLAGS)
        texts = files_read(self.unlabelled, "text") if isinstance(self.unlabelled, Path) else ()
        return [*super().inputs(), *models, *texts, *(model_names(self.teacher) if self.teacher else ())]

    def _flags_and_values(self) -> list[str]:
        """`flags`, with each `--flag=value` as two words."""
        return [word for flag in self.flags for word in (flag.split("=", 1) if flag.startswith("--") else [flag])]
