"""The model and its options, for the commands that extract."""

import argparse
from typing import TYPE_CHECKING, Any

from ..errors import SetieError
from ..retrieval import Retriever
from . import options, retrieve

if TYPE_CHECKING:
    from ..extractor import Extractor

_SETTINGS = "beam", "threshold", "best_sequence", "constrained", "precision"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "model",
        metavar="MODEL",
        help="an exported folder, a name on the Hugging Face hub or a checkpoint; several as A:B",
    )
    add("--beam", type=options.positive, help="hypotheses kept while decoding (default: 8)")
    add("--threshold", type=options.share, help="keep the objects whose score is above this (default: the model's)")
    add("--best-sequence", action="store_true", default=None, help="keep the objects of the likeliest sequence instead")
    add(
        "--unconstrained",
        dest="constrained",
        action="store_false",
        default=None,
        help="ignore grammar and schema rules",
    )
    add(
        "--precision",
        choices=("fp32", "bf16", "int8"),
        help="less is faster, and changes a little (default: bf16 for spans on a CPU that has it, or else fp32)",
    )
    add("--device", choices=("cpu", "cuda"), help="default: cuda, if there is one")
    add("--index", help="for a model that reads context: retrieve it from here, by default as training did")
    retrieve.add_settings(parser)


def settings(args: argparse.Namespace) -> dict[str, Any]:
    """Those keywords of `Extractor.load` that were given."""
    return {name: value for name in _SETTINGS if (value := getattr(args, name)) is not None}


def extractor_for(args: argparse.Namespace) -> Extractor:
    from ..extractor import Extractor

    extractor = Extractor.load(args.model, args.device, **settings(args))
    retrieval = retrieve.settings(args, extractor.config.retrieval)
    if args.index:
        retriever = Retriever(args.index, retrieval, args.device)
        extractor = Extractor(extractor.model, extractor.config, extractor.decoding, retriever)
    elif retrieval != extractor.config.retrieval:
        raise SetieError("the options of retrieval need an --index to retrieve from")
    return extractor
