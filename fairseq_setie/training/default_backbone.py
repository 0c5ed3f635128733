"""Whether a backbone knows the language of the training text, and choosing one that does if --backbone is not given."""

import logging
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from ..models.backbones.architecture import Architecture
from ..models.table import all_targets, kind_for
from ..records import Record
from ..text.case import lowered
from ..text.tokenizer import Tokenizer
from ..text.words import words_of
from .options import PrepareOptions

logger = logging.getLogger(__name__)

_SAMPLE = 20_000  # words
_LEAST_KNOWN = 0.65
"""An English tokenizer has about nine in ten English words as one subword, and about half of the Spanish ones."""
_ONE_LANGUAGE = range(10_000, 100_000)
"""The sizes of vocabulary for which that holds. A smaller or a multilingual one splits words that it knows well."""


def suited_backbone(
    options: PrepareOptions, target: str, backbone: str, train: Iterable[Record]
) -> tuple[str, Architecture, Tokenizer]:
    """`backbone`, or the target's multilingual one if that is only a default and does not know the words of `train`."""
    architecture, tokenizer = kind_for(target).describe(backbone, target)
    if (known := known_share(tokenizer, train)) >= _LEAST_KNOWN:
        return backbone, architecture, tokenizer
    cause, other = f"{backbone} knows only {known:.0%} of the training words", all_targets()[target].multilingual
    if options.backbone or _architecture_of(options.start_from) == architecture:
        logger.warning(f"{cause}, so it may not have learnt their language; try --backbone {other}")
        return backbone, architecture, tokenizer
    logger.info(f"no --backbone: using {other}, since {cause}")
    return other, *kind_for(target).describe(other, target)


def known_share(tokenizer: Tokenizer, records: Iterable[Record]) -> float:
    """The share of the words that `tokenizer` has as one subword or, if it is not of one language, can spell."""
    words = (record.text[start:end] for record in records for start, end in words_of(record))
    sample = list(islice((word for word in words if word[0].isalpha()), _SAMPLE))

    def is_known(word: str) -> bool:
        ids = tokenizer.word(word).ids
        return tokenizer.specials.unk not in ids and (len(ids) == 1 or tokenizer.size not in _ONE_LANGUAGE)

    return sum(is_known(word) or is_known(lowered(word)) for word in sample) / len(sample) if sample else 1.0


def _architecture_of(model: str | None) -> Architecture | None:
    from .. import storage

    return storage.load(Path(model)).config.architecture if model else None
