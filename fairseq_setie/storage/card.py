"""The model card: a README in the format of the Hugging Face hub. It holds no path and no training text."""

import json
import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..io.files import MODEL_CARD
from ..io.outputs.stamps import is_stamped, stamped
from ..models.config import ModelConfig
from ..models.provenance import SplitScore
from ..schema import Schema

logger = logging.getLogger(__name__)

_KINDS = {"entity": "entities", "relation": "relations", "event": "events"}


def card(config: ModelConfig, onnx: str | None = None, members: Sequence[tuple[ModelConfig, str | None]] = ()) -> str:
    """The card of a model for torch or, with its precision as `onnx`, of an ONNX export.

    An ensemble gives those two for each of its `members` too.
    """
    facts = [dict(_facts(*each)) for each in members or [(config, onnx)]]
    header = ["Value"] if len(facts) == 1 else [f"Member {number}" for number, _ in enumerate(facts, 1)]
    kinds = " and ".join(", ".join(_KINDS[kind] for kind in config.schema.kinds).rsplit(", ", 1))
    blocks = [
        _metadata(config, onnx),
        f"# An extractor of {kinds}",
        _table(("Property", *header), ((name, *(each[name] for each in facts)) for name in facts[0])),
        "## Labels",
        *_labels(config.schema),
        "## Scores",
        *_scores(config.provenance.scores, onnx),
        "## Usage",
        *_usage(config, onnx),
    ]
    return stamped("".join(f"{block}\n\n" for block in blocks))


def write_card(text: str, folder: Path, replaced: Path) -> None:
    """Add the card to `folder`, unless the folder that it will replace has a README of the user's."""
    if os.path.lexists(earlier := replaced / MODEL_CARD) and not is_stamped(earlier):
        logger.warning("%s is yours, so it stays as it is; `setie info` prints the new model's card", earlier)
    else:
        (folder / MODEL_CARD).write_text(text, encoding="utf-8")


def _metadata(config: ModelConfig, onnx: str | None) -> str:
    tags = ["information-extraction", *(f"{kind}-extraction" for kind in config.schema.kinds), *["onnx"] * bool(onnx)]
    fields = {
        "library_name": "fairseq-setie",
        "pipeline_tag": "token-classification",
        "base_model": config.provenance.backbone,
        "tags": tags,
    }
    # JSON is YAML too.
    return "\n".join(["---", *(f"{name}: {json.dumps(value)}" for name, value in fields.items() if value), "---"])


def _facts(config: ModelConfig, onnx: str | None) -> Iterator[tuple[str, str]]:
    provenance, architecture = config.provenance, config.architecture
    yield "Target", _code(config.target_format)
    if architecture:
        name = _code(provenance.backbone) if provenance.backbone else "unnamed"
        yield "Backbone", f"{name}, with {architecture.encoder_layers} encoder layers of width {architecture.width}"
    else:
        yield "Backbone", "none"
    yield "Training records", f"{provenance.records:,}" if provenance.records else "not recorded"
    yield "Trained with", f"fairseq-setie {_code(provenance.version)}" if provenance.version else "not recorded"
    yield "Runs on", f"ONNX Runtime, in {onnx}" if onnx else "torch"
    yield "Reads retrieved context", "yes" if config.context else "no"


def _labels(schema: Schema) -> Iterator[str]:
    labels = [
        (kind, _code(label), _codes(roles)) for kind in schema.kinds for label, roles in schema.labels(kind).items()
    ]
    yield _table(("Kind", "Label", "Roles"), labels)
    attributes = [
        (kind, _code(name), _codes(filter(None, values)))
        for kind in schema.kinds
        for name, values in schema.attributes_of(kind).items()
    ]
    if attributes:
        yield _table(("Kind", "Attribute", "Values"), attributes)


def _scores(scores: Sequence[SplitScore], onnx: str | None) -> Iterator[str]:
    if not scores:
        yield "None were recorded. `setie score` measures them."
        return
    rows = [
        (
            _code(each.split),
            f"{each.records:,}",
            *map("{:.2f}".format, (each.precision, each.recall, each.f1)),
            _code(each.signature),
        )
        for each in scores
    ]
    yield _table(("Split", "Records", "Precision", "Recall", "F1", "Signature"), rows)
    if any(each.split == "valid" for each in scores):
        yield "Training tuned the model on `valid`, so its scores there are a little optimistic."
    if onnx not in (None, "fp32"):
        yield f"These are the scores in fp32. Rounding to {onnx} changes some results."


def _usage(config: ModelConfig, onnx: str | None) -> Iterator[str]:
    install = "The light install of fairseq-setie is enough." if onnx else "Install fairseq-setie."
    yield f"{install} `MODEL` is this folder, or its name on the hub."
    flag, keyword = (" --index INDEX", ', index="INDEX"') if config.context else ("", "")
    yield f"```sh\nsetie extract MODEL texts.txt{flag} > predictions.jsonl\n```"
    yield (
        "```python\nfrom fairseq_setie import Extractor\n\n"
        f'for record in Extractor.load("MODEL"{keyword}).extract(["A text."]):\n    print(record.objects)\n```'
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _codes(texts: Iterable[str]) -> str:
    return ", ".join(map(_code, texts))


def _code(text: str) -> str:
    """`text` as code in a table's cell, where nothing in it is markup or controls a terminal."""
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text).replace("|", r"\|")
    longest = max(map(len, re.findall("`+", text)), default=0)
    fence, space = "`" * (longest + 1), " " * bool(longest)
    return f"{fence}{space}{text}{space}{fence}"
