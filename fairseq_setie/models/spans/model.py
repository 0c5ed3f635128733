"""The encoder, the proposer, the generator and the scorer of attributes, put together."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ...compute.kernels import Dropout
from ...targets.tagset import TagSet
from ..backbones.architecture import Architecture
from ..backbones.encoders import build_encoder
from ..engines.pytorch import TorchEngine
from .attributes import attributed_spans
from .batches import Batch, Gold, Scored, Texts
from .constraints import Constraints
from .generator import Generator, Tables
from .graphs import WIDTH
from .proposal import Proposal, Proposer
from .pruning import Pruner
from .scorers import AttributeScorer


class SpanModel(TorchEngine):
    """Its token embeddings stay frozen. All above the encoder computes in fp32."""

    def __init__(self, architecture: Architecture, tagset: TagSet, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture, self.constraints = architecture, Constraints(tagset)
        self.encoder, self.dropout = build_encoder(architecture, dropout), Dropout(dropout)
        self.proposer = Proposer(architecture.width, WIDTH, len(tagset.tags), len(tagset.links), 2 * dropout)
        self.generator = Generator(WIDTH, dropout)
        self.attributes = AttributeScorer(architecture.width, WIDTH, tagset, 2 * dropout) if tagset.values else None

    def forward(self, batch: Batch) -> Scored:
        batch = batch.to(self.device)
        proposal, tables = self.propose(batch.texts, batch.gold, batch.steps.size(1))
        count, packing = tables.log_odds.size(1), batch.orderings
        with torch.autocast(self.device.type, enabled=False):
            targets = F.pad(proposal.gold, (0, 1), value=count)[batch.steps]
            picks = F.one_hot(targets, count + 1)[..., :-1].to(tables.log_odds.dtype)
            chosen = packing.pad(picks.cumsum(1) - picks)
            log_probs = packing.pack(self.generator(tables, chosen.flatten(1, 2)).unflatten(1, chosen.shape[1:3]))
        is_step = torch.arange(targets.size(1), device=self.device) < batch.lengths[:, None]
        losses = proposal.losses
        if proposal.attributes is not None:
            gold, values = batch.values.unbind(1)
            owners = batch.gold.owners[gold]
            losses = losses.index_add(0, owners, -proposal.attributes[owners, proposal.gold[gold], 0, values])
        return Scored(log_probs.gather(2, targets[..., None])[..., 0] * is_step, losses)

    def propose(self, texts: Texts, gold: Gold, most_gold: int | None = None) -> tuple[Proposal, Tables]:
        """The candidates of `texts`, with `gold` among them, and what the generator needs of them.

        Training gives `most_gold`, which the number of gold candidates of no source exceeds.
        """
        states = self.dropout(self.encoder(texts.sources, texts.in_context)).to(self.generator.aligned.dtype)
        with torch.autocast(self.device.type, enabled=False):
            proposal = self.proposer(states, Pruner(texts, most_gold), self.constraints, gold)
            if self.attributes:
                ends = attributed_spans(proposal.candidates.rows, torch.stack) + texts.offsets[:, None, None, None]
                log_probs = self.attributes(states, *ends.flatten(0, 2).chunk(2, 1), texts.longest)
                proposal = proposal._replace(attributes=log_probs.unflatten(0, ends.shape[:3]))
            return proposal, self.generator.tables(proposal.candidates, self.constraints)

    def candidates(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """The graph `CANDIDATES`. Without attributes, V is 0."""
        proposal, tables = self.propose(Texts.of_inputs(*inputs), Gold.none(self.device))
        rows, kept, attributes = proposal.candidates.rows, proposal.candidates.mask, proposal.attributes
        if attributes is None:
            attributes = tables.log_odds.new_zeros(*kept.shape, 3, 0)
        return rows, kept, tables.certain(), attributes, *tables

    def step(self, chosen: Tensor, *tables: Tensor) -> tuple[Tensor]:
        """The graph `STEP`, which is the generator."""
        return (self.generator(Tables(*tables), chosen.to(tables[0].dtype)),)
