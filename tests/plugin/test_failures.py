import pytest
import torch
from tiny import DEVICES, REVIEWS

from fairseq_setie.models.seq2seq.transformer import Transformer


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("training", "flag"), [(True, "--batch-size "), (False, "--batch-size-valid")])
def test_running_out_of_memory_stops_the_run_and_names_the_flag(
    setie, bart, tmp_path, monkeypatch, device, training, flag
):
    forward = Transformer.forward

    def greedy(model, batch):
        return torch.empty(2**50, device=device) if model.training == training else forward(model, batch)

    monkeypatch.setattr(Transformer, "forward", greedy)
    files = "--train", REVIEWS / "valid.jsonl", "--backbone", bart, "--out", tmp_path / "m"
    status, _, error = setie("train", *files, "--epochs", 1, "--", "--valid-beam", 1)
    assert status == 1 and f"ran out of memory; lower {flag}" in error
    assert not (tmp_path / "m").exists()


def test_a_batch_that_fairseq_would_skip_stops_the_run(setie, bart, tmp_path, monkeypatch):
    def too_large(*_):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    monkeypatch.setattr(Transformer, "forward", too_large)
    files = "--train", REVIEWS / "valid.jsonl", "--backbone", bart, "--out", tmp_path / "m"
    status, _, error = setie("train", *files, "--epochs", 1, "--", "--disable-validation")
    assert status == 1 and "--update-freq" in error
