"""Models that score a passage for a sentence: cross-encoders, and monoT5 (Nogueira et al., 2020)."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ..compute import kernels
from ..compute.grids import batched
from ..compute.hub import Pretrained
from ..compute.packing import padded
from ..compute.positions import unused_positions
from ..compute.precision import Int8Linear, multiplies_int8
from ..compute.private_ops import has_int8
from .settings import CROSS_ENCODER

Pair = tuple[str, str]
Inputs = dict[str, list[list[int]]]

LONGEST_INPUT = 512
BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
"""On a CPU, a batch should stay in the cache."""

ANSWERS = ("true", "false"), ("yes", "no"), ("sim", "não"), ("Sim", "Não")
"""The words with which published monoT5s answer: those on T5 and the largest on mT5, the others on mT5, and two
generations on the Portuguese PTT5."""
_PROBES = [
    ("What is the capital of France?", "Paris is the capital of France."),
    ("What is the capital of France?", "Bake the bread for an hour."),
]


def load(name: str, device: str | None = None) -> Reranker:
    """The re-ranker `name`, from the Hugging Face hub or a folder. A T5 is taken for a monoT5."""
    device = kernels.chosen_device(device)
    source = Pretrained(name, "re-ranker", "Name another, or pass --reranker none")
    kind = MonoT5 if source.config().model_type in ("t5", "mt5") else CrossEncoder
    return kind(source, torch.device(device))


class Reranker(ABC):
    def __init__(self, source: Pretrained, model: Any, device: torch.device) -> None:
        self._tokenizer, self._rows = source.tokenizer(), model.config.vocab_size
        positions = getattr(model.config, "max_position_embeddings", LONGEST_INPUT + 2)
        positions -= max(2, unused_positions(model.config))
        self._longest = min(LONGEST_INPUT, self._tokenizer.model_max_length, positions)
        self._device, self._bf16 = device, kernels.gains_from_bf16(device)
        # Only the default model is known to rank as well in int8.
        in_int8 = source.name == CROSS_ENCODER and not self._bf16 and multiplies_int8(device) and has_int8()
        self._model = _sped_up(model.requires_grad_(False), self._bf16, in_int8).to(device).eval()
        self._lock = threading.Lock()  # a tokenizer keeps its truncation settings as state

    def score(self, pairs: Sequence[Pair]) -> list[float]:
        """The score of each pair of a sentence and a passage, in order. Higher is more relevant."""
        if not pairs:
            return []
        most = 10 * self._longest
        with self._lock:
            inputs = self._encode([pair[0][:most] for pair in pairs], [pair[1][:most] for pair in pairs])
        lengths = [len(ids) for ids in inputs["input_ids"]]
        longest_first = sorted(range(len(pairs)), key=lambda row: -lengths[row])
        with torch.inference_mode(), torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16):
            scores = torch.empty(len(pairs), device=self._device)
            for rows in batched(longest_first, lengths.__getitem__, None, BATCH_TOKENS.get(self._device.type, 1024)):
                scores[rows] = self._forward({name: self._padded(name, ids, rows) for name, ids in inputs.items()})
        return scores.tolist()

    def _padded(self, name: str, values: list[list[int]], rows: Iterable[int]) -> Tensor:
        if name != "input_ids":
            return padded([values[row] for row in rows], 0).to(self._device)
        ids = padded([values[row] for row in rows], self._tokenizer.pad_token_id or 0)
        unembedded = ids >= self._rows  # a tokenizer can be longer than its embedding
        return ids.masked_fill(unembedded, self._tokenizer.unk_token_id or 0).to(self._device)

    @abstractmethod
    def _encode(self, sentences: list[str], passages: list[str]) -> Inputs: ...

    @abstractmethod
    def _forward(self, batch: dict[str, Tensor]) -> Tensor:
        """[pairs] The scores of a batch whose tensors are [pairs, tokens]."""


class CrossEncoder(Reranker):
    """The score is the model's one logit, or the log-probability of the second of two classes."""

    def __init__(self, source: Pretrained, device: torch.device) -> None:
        model = source.model("AutoModelForSequenceClassification")
        if model.config.num_labels > 2:
            raise source.refusal(f"its head has {model.config.num_labels} classes, so it does not score relevance")
        if model.config.model_type == "bert":  # the head reads one token, so the last layer need finish no other
            last = model.bert.encoder.layer[-1].attention.output
            last.register_forward_pre_hook(lambda _, states: tuple(state[:, :1] for state in states))
        super().__init__(source, model, device)

    def _encode(self, sentences: list[str], passages: list[str]) -> Inputs:
        return dict(self._tokenizer(sentences, passages, truncation=True, max_length=self._longest))

    def _forward(self, batch: dict[str, Tensor]) -> Tensor:
        logits = self._model(**batch).logits.float()
        return logits[:, 0] if logits.shape[1] == 1 else logits.log_softmax(1)[:, 1]


class MonoT5(Reranker):
    """The score is the log-probability of "true" against "false", after `Query: … Document: … Relevant:`.

    Or that of another pair of `ANSWERS`, if the model was taught those.
    """

    def __init__(self, source: Pretrained, device: torch.device) -> None:
        model = source.model("AutoModelForSeq2SeqLM")
        if source.lacks_head(model):
            raise source.refusal("it has no trained weights for lm_head.weight")
        super().__init__(source, model, device)
        self._suffix = [*self._ids(["Relevant:"], self._longest)[0], self._tokenizer.eos_token_id]
        if not (answers := self._answers()):
            raise source.refusal('its vocabulary lacks "true" and "false", and "yes" and "no"')
        self._model.lm_head = _Linear(nn.Parameter(self._model.lm_head.weight[answers]), None)

    def _answers(self) -> list[int] | None:
        """The first tokens of its two answers. No file of a model names them, so it is asked.

        If no pair gets most of its probability, an mT5 is taken to answer "yes" and "no", and a T5 the first it can.
        """
        spelt = {words: self._ids(list(words), self._longest) for words in ANSWERS}
        known = {
            words: [yes[0], no[0]]
            for words, (yes, no) in spelt.items()
            if len(yes) == 1 and yes[0] != no[0] and self._tokenizer.unk_token_id not in (yes[0], no[0])
            if max(yes[0], no[0]) < self._rows
        }
        if len(known) > 1:
            inputs = self._encode(*map(list, zip(*_PROBES, strict=True)))
            batch = {name: self._padded(name, ids, range(len(_PROBES))) for name, ids in inputs.items()}
            with torch.inference_mode(), torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16):
                said = self._logits(batch).softmax(1).mean(0)
            likeliest = max(known.values(), key=lambda ids: float(said[ids].sum()))
            if said[likeliest].sum() > 0.5:
                return likeliest
        usual = ("yes", "no") if self._model.config.model_type == "mt5" else ("true", "false")
        return known.get(usual) or next(iter(known.values()), None)

    def _ids(self, texts: list[str], longest: int) -> list[list[int]]:
        return self._tokenizer(texts, add_special_tokens=False, truncation=True, max_length=longest)["input_ids"]

    def _encode(self, sentences: list[str], passages: list[str]) -> Inputs:
        queries = self._ids([f"Query: {sentence}" for sentence in sentences], self._longest // 2)
        documents = self._ids([f"Document: {passage}" for passage in passages], self._longest)
        room = self._longest - len(self._suffix)
        rows = [(query + document)[:room] + self._suffix for query, document in zip(queries, documents, strict=True)]
        return {"input_ids": rows, "attention_mask": [[1] * len(row) for row in rows]}

    def _forward(self, batch: dict[str, Tensor]) -> Tensor:
        return self._logits(batch).log_softmax(1)[:, 0]

    def _logits(self, batch: dict[str, Tensor]) -> Tensor:
        """[pairs, outputs] The logits of the first token of the answer."""
        start = torch.full_like(batch["input_ids"][:, :1], self._model.config.decoder_start_token_id)
        return self._model(**batch, decoder_input_ids=start, use_cache=False).logits[:, 0].float()


class _Linear(kernels.Linear):
    """Computes in its weights' precision, so that scores come from a head in fp32 and seldom tie."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(weight.shape[1], weight.shape[0], device="meta")
        self.weight, self.bias = weight, bias  # type: ignore[assignment]

    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return super().forward(x.flatten(0, -2).to(self.weight.dtype), gelu).unflatten(0, x.shape[:-1])


class _Int8Linear(Int8Linear):
    def forward(self, x: Tensor, gelu: bool = False) -> Tensor:
        return super().forward(x.flatten(0, -2), gelu).unflatten(0, x.shape[:-1])


def _sped_up(model: Any, bf16: bool, int8: bool) -> Any:
    """The model with the kernels that `kernels` describes, and the weights of its layers cast once."""
    for name, module in list(model.named_modules()):
        if type(module) is nn.Linear:
            inside = any(part.isdigit() for part in name.split("."))
            layer = _Int8Linear(module) if int8 and inside else _Linear(module.weight, module.bias)
            model.set_submodule(name, layer.bfloat16() if bf16 and inside else layer)
    return model
