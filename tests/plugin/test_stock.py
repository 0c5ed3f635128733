import pytest
import torch
from tiny import config_for, reviews

from fairseq_setie.decoding.search import START
from fairseq_setie.models.seq2seq.batches import Batch
from fairseq_setie.plugin.stock import StockKind, StockModel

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


def test_a_transformer_from_fairseq_0_12_2_opens_without_its_repeated_weights(bart):
    options, config = {"arch": "transformer", "criterion": "set_loss", **SIZES}, config_for(reviews(), bart, "rebel")
    weights = StockModel(options, config).core.state_dict()
    names = [f"{layer}_{part}" for layer in ("in_proj", "out_proj", "fc1", "fc2") for part in ("weight", "bias")]
    stored = weights | {f"encoder.layers.0.{name}": torch.zeros(16) for name in names}
    exported, checkpoint = StockKind(options).load(config, stored), StockModel(options, config)
    checkpoint.load_state_dict({f"core.{name}": value for name, value in stored.items()})
    for model in exported, checkpoint:
        torch.testing.assert_close(model.core.state_dict(), weights)
