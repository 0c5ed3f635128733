"""Choosing the target format when --target is not given."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from ..records import Record
from ..targets.spans import beyond_spans
from .options import PrepareOptions

logger = logging.getLogger(__name__)

_MOST_LOST = 0.01
"""The share of the training objects that `spans` may be unable to express."""


def demanded_target(options: PrepareOptions) -> str | None:
    """The target of the model that training starts from, if there is one."""
    if not options.start_from:
        return None
    from .. import storage

    return _announced(storage.load(Path(options.start_from)).config.target_format, f"as {options.start_from} does")


def suited_target(options: PrepareOptions, train: Iterable[Record], kinds: Collection[str]) -> str:
    """`spans`, if it suits both the training objects of `kinds` and the backbone, and otherwise `pointer`."""
    obstacles = Counter(beyond_spans(item) for record in train for item in record.objects if item.kind in kinds)
    total = obstacles.total()
    expressed = obstacles.pop(None, 0)
    if (lost := obstacles.total()) > _MOST_LOST * total:
        causes = " or ".join(sorted(map(str, obstacles)))
        return _announced("pointer", f"since spans cannot express {lost:,} of {total:,} objects, which have {causes}")
    if options.backbone:
        from ..compute.hub import Pretrained

        if Pretrained(str(options.backbone)).config().is_encoder_decoder:
            return _announced("pointer", f"since spans needs an encoder, and {options.backbone} is an encoder-decoder")
    return _announced("spans", f"which can express {expressed:,} of {total:,} objects")


def _announced(target: str, reason: str) -> str:
    logger.info(f"no --target: using {target}, {reason}")
    return target
