"""`setie index`: index a corpus for retrieval."""

import argparse
import logging
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from ..errors import SetieError
from ..io.files import STDIN
from ..retrieval.corpora import read_corpus
from ..retrieval.index import build_index, is_url, shown
from . import options

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    help = "BEIR, Pyserini or KILT JSON lines, MS MARCO's TSV, or a folder of text files; gzipped or not; - for stdin"
    add("corpora", type=Path, nargs="+", metavar="CORPUS", help=help)
    add("--out", required=True, metavar="INDEX", help="a folder, or the URL of an OpenSearch index")
    options.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    for corpus in args.corpora:
        if corpus != STDIN and not corpus.exists():
            raise SetieError(f"{corpus}: No such file or directory")
        if not is_url(args.out):
            _check_apart(corpus, Path(args.out))
    documents = chain.from_iterable(map(read_corpus, args.corpora))
    with tqdm(documents, unit=" documents", disable=None) as counted:
        count = build_index(counted, args.out, args.overwrite, args.corpora)
    logger.info(f"{shown(args.out)}: indexed {count:,} document{'s' * (count != 1)}")


def _check_apart(corpus: Path, out: Path) -> None:
    first, second = corpus.resolve(), out.resolve()
    if corpus != STDIN and (first.is_relative_to(second) or second.is_relative_to(first)):
        raise SetieError(f"the corpus {corpus} and the index {out} lie one in the other; choose another name for --out")
