"""Any stock fairseq encoder-decoder as a set model: it encodes once, and expands the result per ordering."""

import argparse
import os
import re
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import torch
import torch.nn.functional as F
from fairseq import models
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.utils import convert_padding_direction
from torch import Tensor

from ..compute.packing import Sources
from ..errors import SetieError
from ..models.config import ModelConfig
from ..models.seq2seq.batches import Batch
from ..models.seq2seq.kind import Seq2SeqKind
from ..models.weights import fill
from .dictionary import Vocabulary
from .model import TrainedModel

_REPEATED = re.compile(r"\bencoder\.layers\.\d+\.(in_proj|out_proj|fc1|fc2)_(weight|bias)$")
"""A model that trained on fairseq 0.12.2 has these, which only stand in for other weights of their layer."""


def options_of(cfg: Any) -> dict[str, Any]:
    """What rebuilds a stock model: the whole command line, as fairseq hands it over, less its paths."""
    options = vars(cfg) if isinstance(cfg, argparse.Namespace) else dict(cfg)
    plain = {name: value for name, value in options.items() if isinstance(value, str | int | float | None)}
    return {name: None if os.sep in str(value) else value for name, value in plain.items()}


class StockKind(Seq2SeqKind):
    """The kind of a stock architecture, which is trained and decoded as any other sequence-to-sequence model."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.stock = options

    def build(self, config: ModelConfig, dropout: float = 0.0) -> StockModel:
        return StockModel(self.stock, config)

    def load(self, config: ModelConfig, weights: dict[str, Tensor]) -> StockModel:
        own = {name: value for name, value in weights.items() if not _REPEATED.search(name)}
        fill((model := self.build(config)).core, own)
        return model

    def learning_rate(self, config: ModelConfig) -> float:
        return 5e-4


class StockModel(TrainedModel):
    def __init__(self, cfg: Any, config: ModelConfig) -> None:
        super().__init__()
        if config.target.needs_backbone:
            raise SetieError(
                f"the {config.target_format} target needs --arch {config.kind.fairseq.arch}; "
                "for a stock one, prepare with a text --target"
            )
        self.vocabulary = Vocabulary(config)
        task = SimpleNamespace(source_dictionary=self.vocabulary, target_dictionary=self.vocabulary)
        self.core = models.build_model(argparse.Namespace(**cfg) if isinstance(cfg, dict) else cfg, task)
        if not isinstance(self.core, FairseqEncoderDecoderModel):
            raise SetieError(f"this task needs an encoder-decoder, which {type(self.core).__name__} is not")

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        """fairseq calls this on the weights of a checkpoint."""
        for name in [*filter(_REPEATED.search, state_dict)]:
            del state_dict[name]
        super().upgrade_state_dict(state_dict)

    @property
    def predictor(self) -> StockModel:
        return self

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def encode(self, sources: Sources) -> Any:
        """Run the encoder, with the longest source first and padding at the left, as fairseq's may require."""
        packing, pad = sources.packing, self.vocabulary.pad()
        lengths, order = packing.mask.sum(1).sort(descending=True)
        tokens = packing.pad(sources.ids).masked_fill(~packing.mask, pad)[order]
        encoded = self.core.encoder(convert_padding_direction(tokens, pad, right_to_left=True), src_lengths=lengths)
        return self.core.encoder.reorder_encoder_out(encoded, order.argsort())

    def forward(self, batch: Batch) -> Tensor:
        batch = batch.to(self.device)
        encoded = self.core.encoder.reorder_encoder_out(self.encode(batch.sources), batch.sample_ids)
        previous = F.pad(batch.targets[:, :-1], (1, 0), value=self.vocabulary.eos())
        output = self.core.decoder(previous.masked_fill(~batch.mask, self.vocabulary.pad()), encoder_out=encoded)
        log_probs = self.core.get_normalized_probs(output, log_probs=True).float()
        return log_probs.gather(2, batch.targets[..., None])[..., 0].masked_fill(~batch.mask, 0)

    def stepper(self, sources: Sequence[Sequence[int]]) -> StockStepper:
        return StockStepper(self, sources)


class StockStepper:
    def __init__(self, model: StockModel, sources: Sequence[Sequence[int]]) -> None:
        self.model, self.encoded = model, model.encode(Sources.of(sources).to(model.device))
        self.previous = torch.empty(len(sources), 0, dtype=torch.long, device=model.device)
        self.state: dict[str, Any] = {}

    def step(
        self, owners: Sequence[int], parents: Sequence[int], ids: Sequence[int], allowed_ids: Tensor | None
    ) -> Tensor:
        core, order = self.model.core, self.previous.new_tensor(parents)
        last = self.previous.new_tensor(ids if self.previous.size(1) else [self.model.vocabulary.eos()] * len(ids))
        self._reorder_state(order)
        self.previous = torch.cat([self.previous[order], last[:, None]], 1)
        self.encoded = core.encoder.reorder_encoder_out(self.encoded, order)
        logits, *rest = core.decoder(self.previous, encoder_out=self.encoded, incremental_state=self.state)
        log_probs = core.get_normalized_probs((logits[:, -1:], *rest), log_probs=True)[:, 0]
        return log_probs if allowed_ids is None else log_probs.gather(1, allowed_ids.to(log_probs.device))

    def _reorder_state(self, order: Tensor) -> None:
        """Attention keeps its cache of the source while the batch keeps its size, though rows may change source."""
        reorder = self.model.core.decoder.reorder_incremental_state_scripting
        if len(order) == len(self.previous):
            reorder(self.state, F.pad(order, (0, 1)))
            order = torch.arange(len(order), device=order.device)
        reorder(self.state, order)
