"""Prints NAME if that backbone can be loaded. Otherwise it writes one with random weights and prints its folder.

    python benchmarks/stand_in.py NAME FOLDER TRAINING_FILE FORMAT

NAME is FacebookAI/roberta-base or facebook/bart-base. The stand-in has the same sizes, so an update takes as long.
"""

import sys
from pathlib import Path

import transformers
from tokenizers import ByteLevelBPETokenizer

from fairseq_setie import SetieError, formats
from fairseq_setie.models.backbones import pretrained

VOCABULARY = 50265
_BART = {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}
CONFIGS = {
    "FacebookAI/roberta-base": transformers.RobertaConfig(
        vocab_size=VOCABULARY, max_position_embeddings=514, type_vocab_size=1
    ),
    "facebook/bart-base": transformers.BartConfig(
        vocab_size=VOCABULARY,
        d_model=768,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in _BART.items()},
    ),
}
SPECIALS = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}


def write(name: str, folder: str, texts: list[str]) -> None:
    tokenizer, config = ByteLevelBPETokenizer(trim_offsets=True), CONFIGS[name]
    tokenizer.train_from_iterator(texts, VOCABULARY, special_tokens=list(SPECIALS.values()), show_progress=False)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer, **SPECIALS).save_pretrained(folder)
    auto_class = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModel
    auto_class.from_config(config).save_pretrained(folder)


def main() -> None:
    name, folder, path, format = sys.argv[1:]
    try:
        pretrained.describe(name, encoder=not CONFIGS[name].is_encoder_decoder)
        print(name)
    except SetieError:
        write(name, folder, [record.text for record in formats.read(Path(path), format)])
        print(folder)


if __name__ == "__main__":
    main()
