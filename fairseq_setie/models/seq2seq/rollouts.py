"""The sequences that Seq2Set samples, with their rewards."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...decoding.options import Decoding
from ...set_learning.rewards import f1, step_rewards
from ...targets.units import Example, Ids
from ..config import ModelConfig
from .interface import SetModel
from .predict import hypotheses, target_of

# The loss takes its probabilities over all ids, so the samples must come from those too.
_ONE = Decoding(beam=1, constrained=False)


def rollouts(
    model: SetModel, config: ModelConfig, examples: Sequence[Example], shaping: bool
) -> tuple[list[Ids], Tensor, Tensor]:
    """For each example: a sampled sequence, its rewards [examples, steps], and the F1 of the greedy sequence."""
    sources, target = [example.source for example in examples], target_of(config)
    drawn, greedy = (
        [each[0].ids for each in hypotheses(model, config, sources, _ONE, sample)] for sample in (True, False)
    )
    rewards = [
        torch.tensor(step_rewards(ids, example, target, shaping)) for ids, example in zip(drawn, examples, strict=True)
    ]
    baselines = [f1(ids, example, target) for ids, example in zip(greedy, examples, strict=True)]
    return drawn, pad_sequence(rewards, batch_first=True), torch.tensor(baselines)
