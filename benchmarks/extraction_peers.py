"""The peers of extraction: a bare encoder, and a BART with a text target run by `transformers` and by CTranslate2.

The last two read the same ids as we do and have their output parsed by the same code. Neither follows the grammar.
"""

import os
from dataclasses import replace
from itertools import chain
from types import SimpleNamespace

import torch
import transformers

from fairseq_setie.compute.packing import padded
from fairseq_setie.models.backbones import bart
from fairseq_setie.targets.pointer import Pointer

if torch.backends.cpu.get_cpu_capability() == "AVX512":  # by itself CTranslate2 stops at AVX2
    os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")
THREADS = torch.get_num_threads()
"""Read once: CTranslate2 shares torch's OpenMP, and leaves it at its own number."""


def bare_encoder(config, device, batch):
    """The forward pass alone of a BERT of that model's sizes, on `transformers` in fp32. It finds no objects.

    Its batches are sorted by length, and made only once.
    """
    architecture, batches = config.architecture, {}
    hf_config = transformers.BertConfig(
        vocab_size=architecture.vocabulary,
        hidden_size=architecture.width,
        num_hidden_layers=architecture.encoder_layers,
        num_attention_heads=architecture.heads,
        intermediate_size=architecture.hidden_width,
    )
    model = transformers.BertModel(hf_config, add_pooling_layer=False).to(device).eval()

    @torch.inference_mode()
    def extract(records):
        if (key := tuple(record.id for record in records)) not in batches:
            sources = sorted((each.ids for record in records for each in config.windowing.sources(record)), key=len)
            batches[key] = [padded(sources[at : at + batch], -1).to(device) for at in range(0, len(sources), batch)]
        for ids in batches[key]:
            states = model(ids.clamp(min=0), attention_mask=ids >= 0).last_hidden_state
        states[0, 0, 0].item()  # which waits for a GPU
        return records

    return extract


def as_bart(stored):
    """The inverse of `Bart.weights`."""
    config, weights, architecture = stored.config, dict(stored.weights), stored.config.architecture
    if config.kind.stock or isinstance(config.target, Pointer) or architecture.family != bart.Bart.name:
        raise SystemExit("the peers need a model with a BART backbone and a text target")
    sizes = {"attention_heads": architecture.heads, "ffn_dim": architecture.hidden_width}
    hf_config = transformers.BartConfig(
        vocab_size=config.vocabulary,
        d_model=architecture.width,
        encoder_layers=architecture.encoder_layers,
        decoder_layers=architecture.decoder_layers,
        activation_function=architecture.activation,
        max_position_embeddings=architecture.positions,
        scale_embedding=architecture.embedding_scale != 1,
        decoder_start_token_id=architecture.start_id,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
    )
    upstream = {"final_logits_bias": weights["head.bias"][None]}
    for stack in ("encoder", "decoder"):
        positions = torch.nn.functional.pad(weights[f"{stack}.positions"], (0, 0, bart.UNUSED_POSITIONS, 0))
        upstream[f"model.{stack}.embed_positions.weight"] = positions
    for name, parts in bart.Bart().names(architecture):
        for suffix in (".weight", ".bias"):
            if name + suffix in weights:
                upstream |= zip(
                    (part + suffix for part in parts), weights[name + suffix].chunk(len(parts)), strict=True
                )
    for name in ("model.shared", "model.encoder.embed_tokens", "model.decoder.embed_tokens", "lm_head"):
        upstream[f"{name}.weight"] = weights["embedding"]
    model = transformers.BartForConditionalGeneration(hf_config)
    model.load_state_dict(upstream)
    model.generation_config.forced_eos_token_id = None
    return model.eval()


def extracting(config, generate):
    """From records to records, by a function from sources sorted by length and a length limit to target ids."""

    def extract(records):
        owned = [(index, source) for index, record in enumerate(records) for source in config.windowing.sources(record)]
        owned.sort(key=lambda each: len(each[1].ids))
        limit = config.longest_target  # tighter than ours: without a grammar, one output that loops holds up its batch
        found = [[] for _ in records]
        for (index, source), ids in zip(owned, generate([source.ids for _, source in owned], limit), strict=True):
            found[index] += config.target.parse(ids, source)
        return [replace(record, objects=tuple(objects)) for record, objects in zip(records, found, strict=True)]

    return extract


def with_transformers(stored, device, dtype, beam, batch):
    model, specials = as_bart(stored).to(device, dtype), stored.config.tokenizer.specials

    @torch.inference_mode()
    def generate(sources, limit):
        for start in range(0, len(sources), batch):
            ids = padded(sources[start : start + batch], specials.pad).to(device)
            # With no length penalty it ranks as we do, and stops once no beam can win.
            output = model.generate(
                ids, attention_mask=ids != specials.pad, num_beams=beam, length_penalty=0.0, max_new_tokens=limit
            )
            yield from output[:, 1:].tolist()

    return extracting(stored.config, generate)


def convert_for_ctranslate2(stored, folder):
    """A token's name is its id. The vocabulary map allows the source's tokens and those of the grammar."""
    from ctranslate2.converters.transformers import BartLoader

    config, specials = stored.config, stored.config.tokenizer.specials
    hf_tokenizer = SimpleNamespace(
        get_vocab=lambda: {str(id): id for id in range(config.vocabulary)},
        convert_ids_to_tokens=str,
        **{f"{name}_token": str(getattr(specials, name)) for name in ("bos", "eos", "unk")},
    )
    model = as_bart(stored)
    model.config.normalize_before = False
    spec = BartLoader()(model, hf_tokenizer)
    spec.validate()
    spec.optimize(quantization=None)
    spec.save(str(folder))
    nodes, seen = [config.target._whole], set()
    while nodes:
        seen.add(node := nodes.pop())
        nodes += {*node.spans, *(following for _, following in chain(*node.ids.values()))} - seen
    always = " ".join({str(id) for node in seen for id in node.ids})
    (folder / "vmap.txt").write_text(f"\t{always}\n" + "".join(f"{id}\t{id}\n" for id in range(config.vocabulary)))


def with_ctranslate2(config, folder, device, compute_type, beam, batch, mapped):
    """A replica for each thread takes whole batches. Sharing a batch was slower, even for one sentence."""
    import ctranslate2

    replicas = THREADS if device == "cpu" else 1
    translator = ctranslate2.Translator(
        str(folder), device, compute_type=compute_type, inter_threads=replicas, intra_threads=1
    )

    def generate(sources, limit):
        results = translator.translate_batch(
            [[*map(str, ids)] for ids in sources],
            max_batch_size=batch,
            beam_size=beam,
            length_penalty=0,  # which lets it stop once the best beam ends
            max_decoding_length=limit,
            min_decoding_length=0,
            use_vmap=mapped,
        )
        return [[*map(int, result.hypotheses[0])] for result in results]

    return extracting(config, generate)
