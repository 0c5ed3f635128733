"""From the encoder's states to the candidates of each source: score the spans, prune, score their pairs, and prune."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...targets.spans import NO_LINK
from .batches import Gold
from .constraints import Constraints
from .pruning import Kept, Pruner
from .scorers import PairScorer, SpanScorer


class Candidates(NamedTuple):
    rows: Tensor
    """[S, C, 7] The head's first position, last position and tag; the same of the tail; and the link."""
    log_odds: Tensor
    """[S, C]"""
    vectors: Tensor
    """[S, C, H]"""
    mask: Tensor
    """[S, C] False for padding."""


class Proposal(NamedTuple):
    candidates: Candidates
    gold: Tensor
    """[G] Where each gold candidate stands among those of its source."""
    losses: Tensor
    """[S] The summed binary cross-entropy of the scores of the spans and of the pairs."""
    attributes: Tensor | None = None
    """[S, C, 3, V] The log-probabilities of the values, if there are any, for the candidates' `attributed_spans`."""


class _Stage(NamedTuple):
    """What a stage gives: the candidates that it scored, as if none were pruned, and the gold ones among them."""

    rows: Tensor
    """[S, K, 6] A head and a tail."""
    log_odds: Tensor
    possible: Tensor
    """[S, K, classes] One class for a tagged span, and each link for a pair."""
    vectors: Tensor
    """[S, K, H]"""
    gold: Tensor
    """The index among those K of the gold candidates' ends [G, 2], or of the gold links' pairs."""
    losses: Tensor


class Proposer(nn.Module):
    def __init__(self, encoder_width: int, width: int, tags: int, links: int, dropout: float) -> None:
        super().__init__()
        self.spans = SpanScorer(encoder_width, width, tags)
        self.pairs = PairScorer(encoder_width, width, links, dropout) if links else None

    def forward(self, states: Tensor, prune: Pruner, constraints: Constraints, gold: Gold) -> Proposal:
        """The candidates for `states` [T, D]. They include `gold`, which is empty in extraction."""
        tagged, words = self._tagged_spans(states, prune, constraints, gold)
        is_object = tagged.possible & constraints.objects[tagged.rows[..., 2:3]]
        stages, gold_cells = [tagged._replace(possible=is_object)], tagged.gold[:, 0]
        if self.pairs:
            stages.append(pairs := self._pairs(self.pairs, states, prune, constraints, gold, tagged, words))
            link_cells = words.size(1) + pairs.gold * pairs.log_odds.size(2) + gold.links[gold.linked]
            gold_cells = gold_cells.index_copy(0, gold.linked, link_cells)
        log_odds = torch.cat([stage.log_odds.flatten(1) for stage in stages], 1)
        possible = torch.cat([stage.possible.flatten(1) for stage in stages], 1)
        kept = prune(log_odds, possible, _marked(possible, gold.owners, gold_cells))

        # A cell names a tagged span or, beyond those, a pair and a link.
        beyond, links = kept.cells - words.size(1), stages[-1].log_odds.size(2)
        origins = Kept(torch.where(beyond < 0, kept.cells, words.size(1) + beyond // links), kept.mask)
        link = torch.where(beyond < 0, NO_LINK, beyond % links)
        rows = torch.cat([origins.of(torch.cat([stage.rows for stage in stages], 1)), link[..., None]], 2)
        vectors = origins.of(torch.cat([stage.vectors for stage in stages], 1))
        if self.pairs:
            vectors = vectors + F.embedding(link + 1, F.pad(self.pairs.classes.embedding, (0, 0, 1, 0)))
        candidates = Candidates(rows, kept.of(log_odds), vectors, kept.mask)
        losses = torch.stack([stage.losses for stage in stages]).sum(0)
        return Proposal(candidates, kept.slots(gold.owners, gold_cells), losses)

    def _tagged_spans(
        self, states: Tensor, prune: Pruner, constraints: Constraints, gold: Gold
    ) -> tuple[_Stage, Tensor]:
        """The likeliest spans with their tags, and the number of words [S, M] of each."""
        texts = prune.texts
        packing, (firsts, lasts, words) = texts.packing, texts.spans.unbind(1)
        offsets = texts.offsets[packing.owners]
        vectors, log_odds = self.spans(states, offsets + firsts, offsets + lasts, words, texts.longest)
        tags, log_odds = log_odds.size(1), packing.pad(log_odds).flatten(1)
        possible = packing.pad(constraints.placements[words.sign()]).flatten(1)
        gold_cells = gold.spans * tags + gold.tags
        is_gold = _marked(possible, gold.owners[:, None], gold_cells)
        forced = is_gold.clone()
        forced[:, :tags] |= possible[:, :tags]  # implicit arguments are always kept
        kept = prune(log_odds, possible, forced, implicit=tags)

        numbers = packing.pad(torch.arange(words.size(0), device=words.device)).gather(1, kept.cells // tags)
        tag = kept.cells % tags
        rows = torch.stack([firsts[numbers], lasts[numbers], tag], 2).repeat(1, 1, 2)
        vectors = F.embedding(numbers, vectors) + F.embedding(tag, self.spans.classes.embedding)
        slots, losses = kept.slots(gold.owners[:, None], gold_cells), _losses(log_odds, is_gold, possible)
        return _Stage(rows, kept.of(log_odds)[..., None], kept.mask[..., None], vectors, slots, losses), words[numbers]

    def _pairs(
        self,
        scorer: PairScorer,
        states: Tensor,
        prune: Pruner,
        constraints: Constraints,
        gold: Gold,
        tagged: _Stage,
        words: Tensor,
    ) -> _Stage:
        """The likeliest pairs of the `tagged` spans, with the log-odds of each link."""
        texts, spans, mask, count = prune.texts, tagged.rows[..., :3], tagged.possible[..., 0], words.size(1)
        log_probs = -F.softplus(-tagged.log_odds[..., 0])  # in ONNX, `logsigmoid` is -inf for an unlikely span
        both = (log_probs[:, :, None] + log_probs[:, None]).flatten(1)
        # Pairs are pruned by a rough score. Its last term keeps a pair from tying with its reverse.
        distances = (spans[:, :, None, 0] - spans[:, None, :, 0]).abs()
        rough = both + (log_probs[:, :, None] / 1000 - distances.log1p() / 2).flatten(1)
        possible = (constraints.pairs(spans) & mask[:, :, None] & mask[:, None]).flatten(1)
        owners, ends = gold.owners[gold.linked], tagged.gold[gold.linked]
        gold_cells = ends[:, 0] * count + ends[:, 1]
        kept = prune(rough, possible, _marked(possible, owners, gold_cells), times=8)

        # `pairs` indexes the tagged spans of all sources, end to end.
        heads = Kept(kept.cells // count, kept.mask)
        tails = Kept(kept.cells - heads.cells * count, kept.mask)  # ONNX export lacks % by a variable size
        starts = torch.arange(words.size(0), device=words.device)[:, None, None] * count
        packing = prune.packing(kept)
        pairs = packing.pack(torch.stack([heads.cells, tails.cells], 2) + starts)
        placed = torch.cat([spans[..., :2] + texts.offsets[:, None, None], words[..., None]], 2).flatten(0, 1)
        tags = F.embedding(spans[..., 2].flatten(), self.spans.classes.embedding)
        vectors, logits = scorer(states, placed, tags, pairs, texts.longest)
        joined = spans.flatten(0, 1)[pairs]
        allowed = constraints.links(joined[:, 0], joined[:, 1], is_explicit=placed[pairs[:, 0], 2] > 0)
        vectors, logits, allowed = map(packing.pad, (vectors, logits, allowed))
        allowed = allowed & kept.mask[..., None]

        log_odds, slots = logits + kept.of(both)[..., None], kept.slots(owners, gold_cells)
        is_gold = _marked(allowed, owners, slots, gold.links[gold.linked])
        rows = torch.cat([heads.of(spans), tails.of(spans)], 2)
        return _Stage(rows, log_odds, allowed, vectors, slots, _losses(log_odds, is_gold, allowed))


def _marked(like: Tensor, *indices: Tensor) -> Tensor:
    mask = torch.zeros_like(like)
    if indices[0].numel():  # so that all work on the gold drops out of an exported graph
        mask[indices] = mask.new_ones(())  # a plain True would be copied from the host
    return mask


def _losses(log_odds: Tensor, is_gold: Tensor, possible: Tensor) -> Tensor:
    terms = F.binary_cross_entropy_with_logits(log_odds, is_gold.to(log_odds.dtype), reduction="none")
    return (terms * (possible | is_gold)).flatten(1).sum(1)
