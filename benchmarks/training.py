"""Seconds per training update, ours beside padded copies on `transformers`, on the same batches.

    python benchmarks/training.py DATA... [--updates 8]

Each DATA is a folder from `setie prepare`: with --target spans, or with --target pointer and a BART backbone.
"""

import argparse
import logging
import sys
import time
import warnings
from itertools import cycle, islice
from pathlib import Path

import torch
import transformers
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

import fairseq_setie
from fairseq_setie.compute.kernels import gains_from_bf16
from fairseq_setie.compute.packing import padded
from fairseq_setie.models.generative import with_candidate_losses

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
WARM_UP = 2


class Copies(nn.Module):
    """The plain pointer model: each ordering is a padded row, with its own copy of the source."""

    def __init__(self, backbone, symbols):
        super().__init__()
        self.bart = transformers.BartModel.from_pretrained(backbone, dtype=torch.float32)
        width = self.bart.config.d_model
        self.symbols = nn.Parameter(0.02 * torch.randn(symbols, width))
        self.mlp = nn.Sequential(nn.Linear(width, width), nn.Dropout(0.3), nn.ReLU(), nn.Linear(width, width))

    def forward(self, sources, targets):
        config, rows = self.bart.config, torch.arange(len(sources), device=DEVICE)[:, None]
        ids, targets = padded(sources, config.pad_token_id).to(DEVICE), padded(targets, -1).to(DEVICE)
        mask, target_mask, targets = ids != config.pad_token_id, targets >= 0, targets.clamp(min=0)
        states, tokens = self.bart.encoder(ids, mask).last_hidden_state, self.bart.shared(ids)
        symbols = self.symbols.expand(len(ids), -1, -1)
        start = self.bart.shared(torch.full_like(rows, config.decoder_start_token_id))
        read = torch.cat([start, torch.cat([symbols, tokens], 1)[rows, targets[:, :-1]]], 1)
        decoded = self.bart.decoder(
            inputs_embeds=read, encoder_hidden_states=states, encoder_attention_mask=mask, use_cache=False
        )
        logits = decoded.last_hidden_state @ torch.cat([symbols, (self.mlp(states) + tokens) / 2], 1).mT
        logits = logits.float().masked_fill(~nn.functional.pad(mask, (len(self.symbols), 0), value=True)[:, None], -1e9)
        return (logits.log_softmax(2).gather(2, targets[..., None])[..., 0] * target_mask).sum(1), target_mask.sum(1)


def copies(task, tuned):
    """Untuned is the authors' scheme: always six rows for a source, fp32, and the default AdamW."""
    dataset, model = task.dataset("train"), Copies(task.data.backbone, len(task.config.target.symbols))
    optimizer = torch.optim.AdamW(model.to(DEVICE).train().parameters(), lr=1e-5, fused=tuned or None)

    def update(indices):
        rows = [
            (sample, dataset.split.source(index), target)
            for sample, index in enumerate(indices)
            for target in (dataset.targets(index) if tuned else islice(cycle(dataset.targets(index)), 6))
        ]
        samples, sources, targets = zip(*rows, strict=True)
        optimizer.zero_grad()
        with torch.autocast(DEVICE.type, torch.bfloat16, tuned and gains_from_bf16(DEVICE)):
            log_probs, lengths = model(sources, targets)
        fairseq_setie.set_loss(log_probs, lengths, torch.tensor(samples, device=DEVICE), len(indices)).mean().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    return update


def trainer_for(data, *flags):
    """fairseq's own trainer with the default recipe, as `fairseq-train` builds it."""
    sys.argv[1:] = [
        str(data),
        "--task",
        "set_extraction",
        "--arch",
        "setie",
        "--criterion",
        "set_loss",
        "--no-save",
        *flags,
    ]
    cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_training_parser()))
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    trainer.get_train_iterator(epoch=1)
    return trainer


def ours(trainer):
    return lambda indices: trainer.train_step([trainer.task.dataset("train").collater(indices)])


def seconds(call, inputs):
    """For each of `inputs`, after a warm-up. A GPU's goes through all, so that every shape has been met."""
    clock = []
    for each in inputs if DEVICE.type == "cuda" else inputs[:WARM_UP], inputs:
        for one in each:
            call(one)
        if DEVICE.type == "cuda":
            torch.cuda.synchronize()
        clock.append(time.perf_counter())
    return (clock[1] - clock[0]) / len(inputs)


def operations(trainer, batches):
    """In the matrix products of a mean update."""
    with FlopCounterMode(display=False) as counter, trainer.task.autocast(trainer.model):
        for indices in batches:
            output = trainer.model.policy(trainer.task.dataset("train").collater(indices)["batch"])
            with_candidate_losses(output)[0].sum().backward()
    return counter.get_total_flops() / len(batches)


class Dispatches(TorchDispatchMode):
    """Counts the operations that the host starts on the device, other than views."""

    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        result = function(*arguments, **options or {})
        self.count += not function.is_view and getattr(result, "device", DEVICE).type == DEVICE.type
        return result


def dispatches(update, indices):
    with Dispatches() as counter:
        update(indices)
    return counter.count


def machine_rate():
    """Operations per second on large matrices, in the precision of training."""
    size = 8192 if DEVICE.type == "cuda" else 2048
    x = torch.randn(size, size, device=DEVICE, dtype=torch.bfloat16 if gains_from_bf16(DEVICE) else torch.float32)
    return 2 * size**3 / seconds(x.mm, [x] * 20)


def compare(data, updates):
    trainer = trainer_for(data)
    dataset, size = trainer.task.dataset("train"), trainer.cfg.dataset.batch_size
    batches = dataset.batch_by_size(dataset.ordered_indices(), max_sentences=size)[:updates]
    target = trainer.task.config.target_format
    systems = {
        "The default": lambda: ours(trainer),
        "One ordering": lambda: ours(trainer_for(data, "--loss", "seq2seq")),
    }
    if gains_from_bf16(DEVICE):
        systems["fp32"] = lambda: ours(trainer_for(data, "--precision", "fp32"))
    if DEVICE.type == "cuda":
        systems["`--no-cuda-graph`"] = lambda: ours(trainer_for(data, "--no-cuda-graph"))
    if target == "pointer":
        systems["Tuned copies"] = lambda: copies(trainer.task, tuned=True)
        systems["The authors' scheme"] = lambda: copies(trainer.task, tuned=False)
    print(f"\n| `{target}`, batches of {size} | ms for an update | Relative | Operations started |\n|---|--:|--:|--:|")
    times = []
    for name, build in systems.items():
        times.append(seconds(update := build(), batches))
        cells = f"{times[-1] * 1e3:,.1f} | {times[-1] / times[0]:.2f} | {dispatches(update, batches[0]):,}"
        print(f"| {name} | {cells} |", flush=True)
    rate, most = operations(trainer, batches[:8]) / times[0], machine_rate()
    print(f"\nAn update runs at {rate / 1e9:,.0f} GFLOP/s, {rate / most:.1%} of this machine's {most / 1e9:,.0f}.")
    total = trainer.cfg.lr_scheduler.total_num_update
    print(f"The {total:,.0f} updates of a default run take {total * times[0] / 60:.1f} minutes.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, nargs="+", metavar="DATA")
    parser.add_argument("--updates", type=int, default=8)
    args = parser.parse_args()
    logging.disable(logging.INFO)
    warnings.simplefilter("ignore")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, which would slow the peers
    for data in args.data:
        compare(data, args.updates)


if __name__ == "__main__":
    main()
