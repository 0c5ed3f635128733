"""The kind of model that tags each word: an encoder, a linear layer and a CRF."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from ...decoding.options import Decoding
from ...errors import SetieError
from ...records import Record
from ...targets.bio import Bio
from ...text.tokenizer import Tokenizer
from ..backbones.architecture import Architecture
from ..config import ModelConfig
from ..kind import FairseqNames, ModelKind, Recipe, TrainingSources

if TYPE_CHECKING:
    from torch import Tensor, nn

    from ..engines import Graph
    from ..validation import Validation

_LEARNING_RATES = {512: 1.5e-4, 768: 5e-5, math.inf: 1e-5}
"""The default learning rate for encoders up to each width."""
_OF_BEAM_SEARCH = {"beam": "--beam", "best_sequence": "--best-sequence", "constrained": "--unconstrained"}


class TaggerKind(ModelKind):
    targets = {"bio": Bio}  # noqa: RUF012 (the protocol declares it)
    fairseq = FairseqNames("tagging", "crf_tagger", ("crf_focal",))
    recipe = Recipe("fixed", patience=5, negatives=False, orderings=False)  # it learns to say none from every O
    links_titles = True

    @property
    def graphs(self) -> tuple[Graph, ...]:
        from .graphs import TAG

        return (TAG,)

    def describe(self, backbone: str, target: str) -> tuple[Architecture, Tokenizer]:
        from ..backbones import pretrained

        return pretrained.describe(backbone, encoder=True)

    def build(self, config: ModelConfig, dropout: float = 0.0, encoder_dropout: float = 0.0) -> nn.Module:
        from .model import Tagger

        assert config.architecture is not None
        labels, linked = len(config.schema.entities), config.windowing.links
        return Tagger(config.architecture, labels, linked, dropout, encoder_dropout)

    def initialise(
        self,
        model: Any,
        config: ModelConfig,
        backbone: str,
        earlier: tuple[ModelConfig, dict[str, Tensor]] | None = None,
    ) -> None:
        from ..backbones import pretrained

        assert earlier is None, "--arch crf_tagger has no --start-from"
        model.encoder.load_state_dict(pretrained.encoder_weights(backbone, model.architecture))

    def learning_rate(self, config: ModelConfig) -> float:
        assert config.architecture is not None
        return next(rate for width, rate in _LEARNING_RATES.items() if config.architecture.width <= width)

    def loss_inputs(self, config: ModelConfig, sources: TrainingSources, indices: Sequence[int]) -> dict[str, Any]:
        import torch

        from .model import Sentences

        examples, target = sources.examples(indices), cast(Bio, config.target)
        tags = torch.tensor([tag for each in examples for tag in target.tags(each.objects, each.source)])
        return {"batch": Sentences.of([each.source for each in examples]), "tags": tags, "ntokens": len(tags)}

    def predict(self, model: Any, config: ModelConfig, records: Sequence[Record], decoding: Decoding) -> list[Record]:
        from .predict import predict

        return predict(model, config, records, decoding)

    def check(self, decoding: Decoding) -> None:
        for name, flag in _OF_BEAM_SEARCH.items():
            if (value := getattr(decoding, name)) != getattr(Decoding, name):
                raise SetieError(
                    f"this model is a tagger, which has no beam search and always gives the likeliest well-formed "
                    f"tags; leave out {flag} ({name}={value} in Python)"
                )

    def validation(self, config: ModelConfig, decoding: Decoding, untuned: bool) -> Validation:
        from .validation import TaggerValidation

        if untuned:
            raise SetieError("a tagger has no decoder to tune; leave out --untuned")
        return TaggerValidation(config, decoding, untuned)
