"""Preparing data: from annotated splits to the folder that `fairseq-train` reads."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ..data.corpus import GivenRecords, read_splits, with_negatives
from ..errors import SetieError
from ..formats.schema_file import read_schema
from ..io.outputs import DATA, claimed, replacing
from ..io.spool import Spool
from ..models.config import ModelConfig
from ..models.provenance import Provenance
from ..models.table import all_targets, kind_for
from ..records import KINDS
from ..retrieval import Retrieval, Retriever
from ..schema import Schema
from ..set_learning.sampling import Sampling
from ..text.passages import BUDGET
from ..text.tokenizer import Tokenizer, train_sentencepiece
from ..text.words import words_of
from .default_backbone import suited_backbone
from .default_target import demanded_target, suited_target
from .inputs import annotated_format
from .options import PrepareOptions

logger = logging.getLogger(__name__)


def prepare(options: PrepareOptions) -> None:
    """Write the prepared data to `options.out`, under the lock and the overwrite rule."""
    out = Path(options.out)
    with claimed(out, options.inputs(), options.overwrite, DATA):
        write_data(options, out)


def write_data(options: PrepareOptions, folder: Path) -> None:
    """Read and check the splits, add negatives and context, and binarize them into `folder`."""
    # A model to start from may have a target that expresses only some kinds, so it is asked before the data.
    target, origins = options.target or demanded_target(options), options.splits
    given = read_schema(Path(options.schema)) if options.schema else Schema()
    format = annotated_format(options.format, next(iter(options.paths), None))
    kinds = options.kinds or (all_targets()[target].kinds if target else KINDS)
    splits, schema = read_splits(origins, format, given, kinds, options.seed, options.skip_bad, options.needs_valid)
    if missing := [each for each in options.kinds or () if each not in schema.kinds]:
        raise SetieError(f"{origins['train']}: there is no {missing[0]} to learn from")
    target = target or suited_target(options, splits["train"], schema.kinds)
    if not all_targets()[target].takes_attributes:
        schema = replace(schema, attributes={})
    kind, backbone = kind_for(target), options.backbone_for(target)

    real = len(splits["train"])
    if options.negatives or kind.recipe.negatives:
        splits["train"] = with_negatives(splits["train"], schema.kinds, options.negatives, options.seed)
    made_up = len(splits["train"]) > real
    retrieval = options.applied_to(Retrieval())
    if options.index:
        retriever = Retriever(options.index, retrieval)
        for split, records in splits.items():
            found = retriever.retrieve(records)
            splits[split] = Spool(tqdm(found, f"{split}: retrieving", len(records), leave=False, disable=None))
    if retrieval.reranker and Path(retrieval.reranker).is_absolute():  # a model holds no absolute path
        retrieval = replace(retrieval, reranker=Path(retrieval.reranker).name)
    if context := _context(options.context, splits, origins):
        logger.info(f"the model reads context; extraction will need it, or an --index for {retrieval}")
    elif retrieval != Retrieval():
        raise SetieError("the options of retrieval need an --index, or records that have context")

    # This takes seconds to import, which a malformed file should not have to wait for.
    from ..plugin import binarized

    if backbone:
        backbone, architecture, tokenizer = suited_backbone(options, target, backbone, splits["train"])
        backbone = str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone
    else:
        sentences = (" ".join(record.text[a:b] for a, b in words_of(record)) for record in splits["train"])
        model = (
            Path(options.sentencepiece).read_bytes()
            if options.sentencepiece
            else train_sentencepiece(sentences, options.vocabulary)
        )
        architecture, tokenizer = None, Tokenizer.from_sentencepiece(model)
    config = ModelConfig(
        kind,
        target,
        schema,
        tokenizer,
        architecture,
        options.window,
        options.noise,
        context,
        retrieval,
        vetoing=made_up,
        provenance=Provenance(None if backbone and Path(backbone).is_dir() else backbone, real),
    )
    sampling = (
        Sampling(options.sampling, options.orderings, options.nested) if kind.recipe.orderings else Sampling(count=1)
    )
    with replacing(folder) as scratch:
        binarized.write(scratch, splits, config, sampling, backbone, options.seed)


def _context(asked: int | None, splits: Mapping[str, Spool], origins: Mapping[str, Path | GivenRecords]) -> int:
    """How many subwords passages may fill a source up to, or 0. Either every record has context, or none is read."""
    if asked == 0 or (asked is None and all(record.context is None for record in splits["train"])):
        return 0
    for split, records in splits.items():
        if bare := next((record for record in records if record.context is None), None):
            raise SetieError(
                f"{origins.get(split, origins['train'])}: record {bare.id} has no context; "
                "add it with `setie retrieve` or --index, or pass --context 0 to read none"
            )
    return asked or BUDGET
