import pytest
import torch
from tiny import config_for, reviews

from fairseq_setie.decoding.search import START
from fairseq_setie.models.seq2seq.batches import Batch
from fairseq_setie.plugin.stock import StockModel

SIZES = {"encoder_embed_dim": 16, "decoder_embed_dim": 16, "encoder_layers": 1, "decoder_layers": 1}


@pytest.mark.parametrize("arch", ["transformer", "lstm"])
@torch.no_grad()
def test_batches_and_steps_equal_one_ordering_at_a_time(bart, arch):
    torch.manual_seed(0)
    options = {"arch": arch, "criterion": "set_loss", "encoder_bidirectional": True, **SIZES}
    model = StockModel(options, config_for(reviews(), bart, "rebel")).eval()
    sources, targets = [[5, 6, 2], [7, 8, 9, 10, 2]], [[(11, 12, 2), (12, 2)], [(13, 14, 2), (13, 15, 2)]]
    log_probs = model(Batch.of(sources, targets))
    alone = [
        model(Batch.of([source], [[ids]])).sum() for source, each in zip(sources, targets, strict=True) for ids in each
    ]
    torch.testing.assert_close(log_probs.sum(1), torch.stack(alone))

    # Two rows, one of each source, become two rows of the second source.
    stepper = model.stepper(sources)
    stepper.step([0, 1], [0, 1], [START, START], None)
    torch.testing.assert_close(
        stepper.step([1, 1], [1, 1], [13, 13], torch.tensor([[14], [15]]))[:, 0], log_probs[2:, 1]
    )
