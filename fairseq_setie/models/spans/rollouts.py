"""The sequences that Seq2Set samples, and those that are its baseline."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from ...targets.spans import Candidate
from ...text.sources import Source
from .batches import Gold, Texts
from .model import SpanModel


@torch.inference_mode()
def generated(model: SpanModel, sources: Sequence[Source], width: int, sample: bool) -> list[list[Candidate]]:
    """One sequence for each source, of drawn candidates or else of the likeliest. `width` is the target's."""
    proposal, tables = model.propose(Texts.of(sources, width).to(model.device), Gold.none(model.device))
    chosen, end, steps = torch.zeros_like(tables.log_odds), tables.log_odds.size(1), []
    picks = torch.zeros(len(sources), dtype=torch.long, device=model.device)
    while (going := picks != end).any():
        log_probs = model.generator(tables, chosen[:, None])[:, 0]
        picks = torch.where(going, log_probs.exp().multinomial(1)[:, 0] if sample else log_probs.argmax(1), end)
        chosen += F.one_hot(picks, end + 1)[:, :-1]
        steps.append(picks)
    sequences = zip(proposal.candidates.rows.tolist(), torch.stack(steps, 1).tolist(), strict=True)
    return [[Candidate.of(rows[at]) for at in sequence if at != end] for rows, sequence in sequences]
