"""The sequences that Seq2Set samples, with their advantages."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...decoding.options import Decoding
from ...set_learning.rewards import advantages
from ...targets.units import Example, Ids
from ..config import ModelConfig
from .interface import SetModel
from .predict import hypotheses, target_of

# The loss takes its probabilities over all ids, so the samples must come from those too.
_ONE = Decoding(beam=1, constrained=False)


def rollouts(
    model: SetModel, config: ModelConfig, examples: Sequence[Example], shaping: bool
) -> tuple[list[Ids], Tensor]:
    """For each example: a sampled sequence, and the advantage of each of its steps, [examples, steps]."""
    sources, target = [example.source for example in examples], target_of(config)
    drawn, greedy = (
        [each[0].ids for each in hypotheses(model, config, sources, _ONE, sample)] for sample in (True, False)
    )
    steps = (advantages(*each, target, shaping) for each in zip(drawn, greedy, examples, strict=True))
    return drawn, pad_sequence([torch.tensor(each) for each in steps], batch_first=True)
