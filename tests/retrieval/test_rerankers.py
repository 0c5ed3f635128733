from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
import transformers
from tiny import DEVICES, drop_weights, edit_json, reviews
from tokenizers import processors

from fairseq_setie import SetieError
from fairseq_setie.retrieval import rerankers

TEXTS = [record.text for record in reviews()[:24]]
PAIRS = list(zip(TEXTS[:12], TEXTS[12:], strict=True))


@pytest.fixture(params=[False, True], ids=["fp32", "bf16"])
def tolerance(request, monkeypatch):
    monkeypatch.setattr(rerankers.kernels, "gains_from_bf16", lambda _: request.param)
    monkeypatch.setitem(rerankers.BATCH_TOKENS, "cpu", 200)
    return 0.05 if request.param else 1e-4


def cross_encoder(encoder, folder, classes=1):
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
    specials = [(token, tokenizer.convert_tokens_to_ids(token)) for token in ("[CLS]", "[SEP]")]
    template = processors.TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", specials)
    tokenizer.backend_tokenizer.post_processor = template
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=classes)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return tokenizer, model.eval()


def mono_t5(backbone, folder):
    tokenizer = transformers.AutoTokenizer.from_pretrained(backbone)
    tokenizer.add_tokens(["true", "false"])
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(backbone)
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return tokenizer, model.eval()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("family", "classes"), [("bert", 1), ("bert", 2), ("roberta", 1), ("distilbert", 1)])
def test_a_cross_encoder_scores_as_transformers_does(encoders, tmp_path, tolerance, family, classes, device):
    tokenizer, model = cross_encoder(encoders[family], tmp_path, classes)
    logits = torch.cat([model(**tokenizer(*pair, return_tensors="pt")).logits for pair in PAIRS])
    expected = logits[:, 0] if classes == 1 else logits.log_softmax(1)[:, 1]
    reranker = rerankers.load(str(tmp_path), device)
    assert reranker.score(PAIRS) == pytest.approx(expected.tolist(), abs=tolerance)
    assert len(reranker.score([("soup " * 200_000, "cold " * 1000), ("", "")])) == 2
    assert reranker.score([]) == []


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("family", ["t5", "flan"])
def test_monot5_scores_true_against_false(backbones, tmp_path, tolerance, family, device):
    tokenizer, model = mono_t5(backbones[family], tmp_path)

    def plain(query, document):
        ids = tokenizer(f"Query: {query} Document: {document} Relevant:", add_special_tokens=False).input_ids
        logits = model(torch.tensor([[*ids, tokenizer.eos_token_id]]), decoder_input_ids=torch.tensor([[0]])).logits
        return logits[0, 0, tokenizer.convert_tokens_to_ids(["true", "false"])].log_softmax(0)[0].item()

    expected = [plain(*pair) for pair in PAIRS]
    assert rerankers.load(str(tmp_path), device).score(PAIRS) == pytest.approx(expected, abs=tolerance)


def test_monot5_cuts_the_document_and_keeps_the_suffix(backbones, tmp_path):
    tokenizer, _ = mono_t5(backbones["t5"], tmp_path)
    (ids,) = rerankers.load(str(tmp_path))._encode(["soup " * 900], ["cold " * 900])["input_ids"]
    suffix = [*tokenizer("Relevant:", add_special_tokens=False).input_ids, tokenizer.eos_token_id]
    assert len(ids) == 512 and ids[-len(suffix) :] == suffix and "cold" in tokenizer.decode(ids)


def test_threads_share_a_reranker(bert, tmp_path):
    cross_encoder(bert, tmp_path)
    reranker = rerankers.load(str(tmp_path))
    with ThreadPoolExecutor(4) as pool:
        for scores in pool.map(reranker.score, [PAIRS] * 8):
            assert scores == pytest.approx(reranker.score(PAIRS), abs=0.02)


def test_a_model_that_cannot_rerank_is_refused(bert, backbones, tmp_path):
    for name, cause in (
        (bert, "no trained weights for classifier"),
        (backbones["t5"], "lacks"),
        (tmp_path, "--reranker none"),
    ):
        with pytest.raises(SetieError, match=cause):
            rerankers.load(str(name))


def polyglot(backbone, folder, model_type, answers):
    """A T5 or mT5 that has every word of `ANSWERS`, and was taught to say one of `answers`, if any are given."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(backbone)
    tokenizer.add_tokens(["true", "false", "yes", "no", "sim", "não", "Sim", "Não"])
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(model_type, vocab_size=len(tokenizer), **sizes)
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.05)

    def logits(query, document):
        ids = tokenizer(f"Query: {query} Document: {document} Relevant:", add_special_tokens=False).input_ids
        output = model(torch.tensor([[*ids, tokenizer.eos_token_id]]), decoder_input_ids=torch.tensor([[0]]))
        return output.logits[0, 0]

    optimizer = torch.optim.Adam(model.lm_head.parameters(), 0.3)
    for step in range(24 if answers else 0):
        optimizer.zero_grad()
        (-logits(*PAIRS[step % 12]).log_softmax(0)[tokenizer.convert_tokens_to_ids(answers)].sum()).backward()
        optimizer.step()
    tokenizer.save_pretrained(folder)
    model.save_pretrained(folder)
    return lambda words: [
        logits(*pair)[tokenizer.convert_tokens_to_ids(words)].log_softmax(0)[0].item() for pair in PAIRS
    ]


@pytest.mark.parametrize(
    ("model_type", "taught", "scored"),
    [
        ("mt5", ["yes", "no"], ["yes", "no"]),
        ("mt5", ["true", "false"], ["true", "false"]),
        ("t5", ["sim", "não"], ["sim", "não"]),
        ("t5", ["Sim", "Não"], ["Sim", "Não"]),
        ("mt5", [], ["yes", "no"]),
        ("t5", [], ["true", "false"]),
    ],
)
def test_monot5_is_scored_on_the_words_that_it_answers_with(
    backbones, tmp_path, monkeypatch, model_type, taught, scored
):
    monkeypatch.setattr(rerankers.kernels, "gains_from_bf16", lambda _: False)
    plain = polyglot(backbones["t5"], tmp_path, model_type, taught)
    assert rerankers.load(str(tmp_path), "cpu").score(PAIRS) == pytest.approx(plain(scored), abs=1e-3)


@pytest.mark.parametrize("part", ["decoder.block.1", "lm_head"])
def test_a_monot5_that_lacks_weights_is_refused(backbones, tmp_path, part):
    mono_t5(backbones["flan"], tmp_path)
    edit_json(tmp_path / "config.json", tie_word_embeddings=False)
    drop_weights(tmp_path, part)
    with pytest.raises(SetieError, match=f"no trained weights for {part}"):
        rerankers.load(str(tmp_path))


def test_a_token_without_an_embedding_is_unknown(bert, tmp_path):
    tokenizer, _ = cross_encoder(bert, tmp_path)
    tokenizer.add_tokens([*(f"spare{n}" for n in range(600)), "soupiness"])
    tokenizer.save_pretrained(tmp_path)
    added, unknown = rerankers.load(str(tmp_path)).score([("soup", "soupiness"), ("soup", "[UNK]")])
    assert added == pytest.approx(unknown, abs=1e-4)


@pytest.mark.skipif(not rerankers.multiplies_int8(torch.device("cpu")), reason="needs AVX2")
def test_only_the_default_model_runs_in_int8_and_scores_nearly_the_same(bert, tmp_path, monkeypatch):
    monkeypatch.setattr(rerankers.kernels, "gains_from_bf16", lambda _: False)
    cross_encoder(bert, tmp_path)
    exact = torch.tensor(rerankers.load(str(tmp_path), "cpu").score(PAIRS))
    monkeypatch.setattr(rerankers, "CROSS_ENCODER", str(tmp_path))
    rounded = torch.tensor(rerankers.load(str(tmp_path), "cpu").score(PAIRS))
    assert 1e-4 < (rounded - exact).abs().max() < 0.05
