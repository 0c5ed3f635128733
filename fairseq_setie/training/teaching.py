"""Learning from unlabelled text: reading it, and preparing it as training data with a teacher's labels."""

import hashlib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from .. import formats
from ..data.splits import letters_digest
from ..errors import SetieError
from ..io.files import Models
from ..io.fingerprint import fingerprint
from ..io.outputs import replacing
from ..io.spool import Spool
from ..records import Record
from ..retrieval import Retrieval, Retriever
from ..schema import Schema, aligned
from ..targets.rules import consistent
from .inputs import named_format
from .options import TrainOptions

if TYPE_CHECKING:
    from ..plugin.binarized import Prepared

logger = logging.getLogger(__name__)


def read_unlabelled(options: TrainOptions) -> Spool:
    """The records of --unlabelled, without any objects that they had."""
    source = options.unlabelled
    if isinstance(source, Path):
        named = named_format(source)
        records = formats.read(source, named or "text", assumed=not named, unannotated=True, skip_bad=options.skip_bad)
    else:
        records = source.read(options.skip_bad)  # type: ignore[union-attr]  # the option has converted it
    try:
        texts = Spool(replace(record, objects=()) for record in records)
    except SetieError as error:
        if "--format" not in str(error) and "--column" not in str(error):
            raise
        way = "`setie convert` takes that option, and writes a .jsonl file that --unlabelled can read"
        raise SetieError(f"{error}\n{way}") from None
    if not texts:
        raise SetieError(f"{source}: the file holds no records")
    return texts


def digest(unlabelled: Iterable[Record], teacher: Models | None) -> str:
    """What tells this text and this teacher from any other, so that a run resumes only with the same."""
    from ..storage.ensembles import lineup

    hashed = hashlib.sha256()
    for part in chain(map(fingerprint, lineup(teacher).paths if teacher else ()), map(Record.to_json, unlabelled)):
        hashed.update(part.encode())
    return hashed.hexdigest()


def unseen(unlabelled: Spool, gold: Prepared, options: TrainOptions) -> Spool:
    """Each text of `unlabelled` once, unless it is blank or a split of `gold` has it.

    Raises `SetieError` if none is left, or if the student or the teacher could not use them.
    """
    splits = {name: gold.split(name) for name in gold.splits}
    owners = {
        letters_digest(split.gold(index).text): f"also in {name}"
        for name, split in splits.items()
        for index in range(split.records)
    }
    owners[letters_digest("")] = "without a letter or a digit"
    dropped = Counter[str]()

    def kept() -> Iterator[Record]:
        for record in unlabelled:
            if cause := owners.get(key := letters_digest(record.text)):
                dropped[cause] += 1
            else:
                owners[key] = "repeated"
                yield record

    texts = Spool(kept())
    causes = ", ".join(f"{count:,} {cause}" for cause, count in dropped.most_common())
    if not texts:
        raise SetieError(f"{options.unlabelled}: there is no new text to learn from" + (causes and f" ({causes})"))
    logger.info(f"unlabelled: {len(texts):,} texts" + (causes and f", after leaving out {causes}"))
    _check_models(texts, gold, options)
    return texts


def _check_models(texts: Spool, gold: Prepared, options: TrainOptions) -> None:
    from ..storage import ensembles

    configs = [gold.config]
    if options.teacher:
        lineup, schema = ensembles.lineup(options.teacher), gold.config.schema
        configs.append(teacher := lineup.config(lineup.configs()))
        lacking = (schema.labels(kind).keys() - teacher.schema.labels(kind) for kind in schema.kinds)
        if unknown := sorted(chain(*lacking)):
            raise SetieError(
                f"the teacher lacks the label {unknown[0]}, and would teach that it never occurs; "
                "choose one that was trained on all labels of --train"
            )
    if any(config.context for config in configs) and not options.index and any(each.context is None for each in texts):
        raise SetieError(
            f"{options.unlabelled}: the model or its teacher reads context, which some of these records lack; "
            "add it with `setie retrieve` or --index"
        )


def write_labelled(texts: Spool, teacher: Models, gold: Prepared, options: TrainOptions, folder: Path) -> None:
    """Binarize `texts` with the teacher's objects into `folder`, such that every id means what it does in `gold`."""
    from ..extractor import Extractor
    from ..plugin import binarized

    records: Iterable[Record] = texts
    if options.index:
        records = Retriever(options.index, options.applied_to(Retrieval())).retrieve(texts)
    found = tqdm(Extractor.load(teacher).stream(records), "labelling", len(texts), leave=False, disable=None)
    schema = gold.config.schema
    labelled = Spool(_within(schema, found))
    if not any(record.objects for record in labelled):
        raise SetieError(f"{options.unlabelled}: the teacher finds nothing in it; is it text like that of --train?")
    allowed = [rule for rule in schema.rules if rule not in schema.forbid]  # even if the teacher never shows it
    config = replace(gold.config, schema=replace(schema, allow=allowed))
    logger.info("the teacher's labels:")
    with replacing(folder) as scratch:
        binarized.write(scratch, {"train": labelled}, config, gold.sampling, gold.backbone, options.seed)


def _within(schema: Schema, records: Iterable[Record]) -> Iterator[Record]:
    """`records`, with only those objects that a model of `schema` could produce. Another teacher's may differ."""
    lost = 0
    for record in aligned(records, dict(schema.relations)):
        wanted = [item for item in record.objects if schema.labels(item.kind)]
        kept = consistent({item: item.score or 0 for item in wanted if schema.covers(item)}, schema)
        lost += len(wanted) - len(kept)
        yield replace(record, objects=tuple(kept))
    if lost:
        logger.warning(f"leaving out {lost:,} of the teacher's objects, which are unlike any in --train")
