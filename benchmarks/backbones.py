"""Compares our models and tokenizers with those of `transformers`, on real weights. It downloads the backbones.

usage: python benchmarks/backbones.py [BACKBONE...]

Prints a table, and exits with 1 if a backbone differs.
"""

import sys

import torch
import transformers

from fairseq_setie import Record
from fairseq_setie.compute.packing import Sources
from fairseq_setie.models.backbones.table import family_of
from fairseq_setie.models.config import ModelConfig
from fairseq_setie.models.seq2seq.batches import Batch
from fairseq_setie.models.table import kind_for
from fairseq_setie.schema import Schema

BACKBONES = [
    "facebook/bart-base",
    "google-t5/t5-small",
    "google/flan-t5-small",
    "google-bert/bert-base-cased",
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "distilbert/distilbert-base-uncased",
    "answerdotai/ModernBERT-base",
]
TEXTS = ["Fine", "The soup was unforgettably cold , and Zoë left Kraków .", "Service took 45 minutes but " * 30 + "ok"]
"""Their words are spaced, since our tokenizer reads one at a time. The last exceeds ModernBERT's local window."""
TOLERANCE = 1e-3


def config_for(backbone, target):
    architecture, tokenizer = (kind := kind_for(target)).describe(backbone, target)
    return ModelConfig(kind, target, Schema(), tokenizer, architecture)


def model_for(backbone, target):
    config = config_for(backbone, target)
    config.kind.initialise(model := config.kind.build(config), config, backbone)
    return model.eval()


def difference(actual, expected):
    return (actual - torch.cat(expected)).abs().max().item()


def compare(backbone):
    """The family, whether the token ids are the same, and the largest difference in states and log-probabilities."""
    config, tokenizer = config_for(backbone, "pointer"), transformers.AutoTokenizer.from_pretrained(backbone)
    sources = [source.ids for text in TEXTS for source in config.windowing.sources(Record("1", text))]
    same_ids = sources == tokenizer([" " + text for text in TEXTS]).input_ids
    family, packed = family_of(config.architecture), Sources.of(sources)
    upstream = getattr(transformers, family.auto_class).from_pretrained(backbone, dtype=torch.float32)
    encoder = upstream.get_encoder() if family.writes_text else upstream
    states = [encoder(torch.tensor([ids])).last_hidden_state[0] for ids in sources]
    of_states, of_log_probs = difference(model_for(backbone, "pointer").states(packed), states), None
    if family.writes_text:
        of_log_probs = difference(*log_probs(model_for(backbone, "rebel"), upstream, sources, config.tokenizer.size))
    else:
        of_states = max(of_states, difference(model_for(backbone, "bio").encoder(packed), states))
    return family.name, same_ids, of_states, of_log_probs


def log_probs(model, upstream, sources, size):
    """Ours and upstream's, for a target that repeats its source. Ids from `size` on are our markers, and left out."""
    batch = Batch.of(sources, [[ids] for ids in sources])
    ours = model.logits(batch.sources, batch.nodes)[:, :size].log_softmax(1)
    each_source = (torch.tensor([ids]) for ids in sources)
    return ours, [upstream(input_ids=ids, labels=ids).logits[0, :, :size].log_softmax(1) for ids in each_source]


@torch.no_grad()
def main():
    print("| Backbone | Family | Token ids | Encoder states | Log-probabilities |\n|---|---|---|--:|--:|")
    failed = False
    for backbone in sys.argv[1:] or BACKBONES:
        family, same_ids, *differences = compare(backbone)
        cells = " | ".join("" if each is None else f"{each:.0e}" for each in differences)
        print(f"| `{backbone}` | `{family}` | {'same' if same_ids else 'DIFFERENT'} | {cells} |", flush=True)
        failed |= not same_ids or not all(each is None or each < TOLERANCE for each in differences)
    sys.exit(failed)


if __name__ == "__main__":
    main()
