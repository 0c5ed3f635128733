"""Tiny backbones with random weights, and small records, for tests that need no download."""

import copy
import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from fairseq_setie import Argument, Object, Record, formats
from fairseq_setie.data.examples import examples_of
from fairseq_setie.data.summary import Summary
from fairseq_setie.models.backbones import pretrained
from fairseq_setie.models.config import ModelConfig
from fairseq_setie.models.table import all_targets, kind_for
from fairseq_setie.schema import Schema
from fairseq_setie.text.words import split_words

ROOT = Path(__file__).resolve().parents[1]
REVIEWS = ROOT / "examples" / "reviews"
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))]
ENCODERS = "bert", "roberta", "xlm-roberta", "distilbert", "mpnet", "deberta-v2", "modernbert", "electra", "albert"
"""The model types of the `encoders` fixture. DeBERTa-v3 is of the type deberta-v2."""


def reviews(split="train"):
    return list(formats.read(REVIEWS / f"{split}.jsonl"))


def make_backbone(folder, family):
    """`family` is bart, t5 (v1.0), flan (gated and untied, as v1.1 is) or mt5 (the same, without sentinels)."""
    words = [" " + record.text[start:end] for record in reviews() for start, end in split_words(record.text)]
    if family == "bart":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.post_processor = processors.ByteLevel(trim_offsets=True)
        specials, alphabet = ["<s>", "<pad>", "</s>", "<unk>"], pre_tokenizers.ByteLevel.alphabet()
    else:
        tokenizer = Tokenizer(models.BPE(unk_token="<unk>"))
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
        specials, alphabet = ["<pad>", "</s>", "<unk>", *(f"<extra_id_{n}>" for n in range(7) if family != "mt5")], []
    trainer = trainers.BpeTrainer(
        vocab_size=900, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(words, trainer)
    names = {"eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"} | (
        {"bos_token": "<s>"} if family == "bart" else {}
    )
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)

    torch.manual_seed(0)
    if family == "bart":
        sizes = {"layers": 2, "attention_heads": 4, "ffn_dim": 96}
        sizes = {f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()}
        config = transformers.BartConfig(vocab_size=900, d_model=48, max_position_embeddings=600, init_std=0.1, **sizes)
    else:
        variant = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False} if family != "t5" else {}
        config = (transformers.MT5Config if family == "mt5" else transformers.T5Config)(
            vocab_size=904,
            d_model=48,
            d_kv=8,
            d_ff=96,
            num_layers=2,
            num_decoder_layers=3,
            num_heads=4,
            relative_attention_num_buckets=8,
            relative_attention_max_distance=20,
            decoder_start_token_id=0,
            **variant,
        )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config)
    if family in ("flan", "mt5"):
        model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.1)
    return _save(model, folder)


_ENCODER_SETTINGS = {
    "roberta": {"type_vocab_size": 1},
    "electra": {"embedding_size": 24},  # narrower than the model, as in ELECTRA-small
    "albert": {"embedding_size": 24},
    "modernbert": {"local_attention": 8, "cls_token_id": 0, "bos_token_id": 0, "sep_token_id": 2, "eos_token_id": 2},
    "deberta-v2": {  # as DeBERTa-v3
        "relative_attention": True,
        "position_buckets": 8,
        "norm_rel_ebd": "layer_norm",
        "share_att_key": True,
        "pos_att_type": ["p2c", "c2p"],
        "position_biased_input": False,
    },
}


def make_encoder(folder, family, pad_token_id=1):
    """`family` is a `transformers` model type."""
    names = {f"{name}_token": f"[{name.upper()}]" for name in ("cls", "pad", "sep", "unk")}
    tokenizer = _word_pieces([record.text for record in reviews()], list(names.values()))
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(folder)

    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 130}
    sizes |= {"hidden_dim": 96} if family == "distilbert" else {"intermediate_size": 96}
    sizes |= _ENCODER_SETTINGS.get(family, {})
    sizes |= {"vocab_size": 600, "pad_token_id": pad_token_id}
    config = transformers.AutoConfig.for_model(family, initializer_range=0.1, **sizes)
    return _save(transformers.AutoModel.from_config(config), folder)


def _word_pieces(texts, specials):
    """The same tokenizer each time. The trainer numbers pieces like `##a` at random, so they are given to it."""
    tokenizer = Tokenizer(models.WordPiece(unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    letters = sorted(set(tokenizer.normalizer.normalize_str("".join(texts))) - {" "})
    first = [*specials, *(f"##{letter}" for letter in letters)]
    trained = copy.deepcopy(tokenizer)
    trained.train_from_iterator(
        texts, trainers.WordPieceTrainer(vocab_size=600, special_tokens=first, show_progress=False)
    )
    tokenizer.model = trained.model  # without the trainer's special tokens
    return tokenizer


def _save(model, folder):
    for parameter in model.parameters():
        if parameter.dim() == 1:  # so that a bias or a norm in the wrong place shows
            parameter.data += 0.1 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return str(folder)


def edit_json(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def drop_weights(folder, part):
    """Removes the weights with `part` in their name."""
    path = Path(folder) / "model.safetensors"
    weights = safetensors.torch.load(path.read_bytes())
    assert any(part in name for name in weights)
    safetensors.torch.save_file({name: value for name, value in weights.items() if part not in name}, path)


def config_for(records, backbone, target="pointer", window=512, **options):
    schema = Schema()
    for record in records:
        schema.learn(record.objects)
    architecture, tokenizer = pretrained.describe(backbone, encoder=target in ("bio", "spans"))
    return ModelConfig(
        kind_for(target), target, schema.only(all_targets()[target].kinds), tokenizer, architecture, window, **options
    )


def restricted(config, records):
    """`config`, with all forbidden that `records` never show, as `setie prepare` leaves it."""
    summary = Summary(config.schema)
    for record in records:
        for example in examples_of(record, config, record.id, Counter()):
            summary.add_example(example, 1, 1)
    return replace(config, schema=summary.restricted())


def untrained(config, backbone):
    torch.manual_seed(0)
    model = config.kind.build(config)
    config.kind.initialise(model, config, backbone)
    return model.requires_grad_().eval()


def example_of(record, config):
    (example,) = examples_of(record, config, record.id, Counter())
    return example


def annotated(text, *objects):
    """Each object is (kind, label, argument, …), and an argument is (role, phrases) or (role, phrases, type).

    A phrase stands for its first occurrence; "a…b" is discontinuous, and "" is implicit. A last item that is a dict
    holds the object's attributes.
    """

    def argument(role, phrases, type=None):
        spans = [(text.index(phrase), text.index(phrase) + len(phrase)) for phrase in phrases.split("…") if phrase]
        return Argument.at(text, role, spans, type)

    def item(kind, label, *rest):
        attributes = rest[-1] if isinstance(rest[-1], dict) else {}
        return Object(kind, label, tuple(argument(*a) for a in rest if a is not attributes), attributes=attributes)

    return Record("1", text, tuple(item(*each) for each in objects))


def run(command, *arguments, ok=True, **options):
    """One of the installed commands, from the checkout."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    line = [str(word) for word in (command, *arguments)]
    result = subprocess.run(line, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8", **options)
    assert (result.returncode == 0) == ok, result.stdout[-2000:] + result.stderr[-4000:]
    assert "Traceback" not in result.stderr, result.stderr
    return result
