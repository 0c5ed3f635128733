"""Refusing the flags that would have no effect, or a wrong one."""

import importlib.util
from collections.abc import Iterable
from dataclasses import fields

from fairseq.dataclass.configs import GenerationConfig
from omegaconf import DictConfig

from ..errors import SetieError
from ..models.backbones.table import family_of
from ..models.config import ModelConfig
from ..models.kind import Augmentation

_OF_TRAINING = *Augmentation._fields, "valid_beam", "untuned"
_OF_GENERATION = "score_threshold", "best_sequence", "records", "overwrite", "index"
"""The task's flags that only one of its commands reads."""
_OF_SEARCH = "beam", "nbest", "no_seed_provided"
"""All that this project's search takes from fairseq's options of generation."""


def check_common(cfg: DictConfig) -> None:
    for flag in ("fp16", "bf16", "amp"):
        if cfg.common[flag]:
            raise SetieError(f"fairseq's --{flag} does not work with this task; train with --precision bf16")


def check_training(cfg: DictConfig, defaults: type) -> None:
    """Check the flags of `fairseq-train`. `defaults` is the dataclass of the task's options."""
    if not cfg.task.has_recipe:
        raise SetieError("fairseq-hydra-train would leave out this task's default recipe; use fairseq-train")
    if flag := _changed(cfg.task, defaults, _OF_GENERATION):
        raise SetieError(f"{flag} has no effect on training; give it to fairseq-generate")
    if cfg.ema.store_ema:
        raise SetieError("--store-ema does not work with this task: its mean would be neither validated nor exported")
    if cfg.dataset.num_shards > 1:
        raise SetieError("--num-shards has no effect on training; --distributed-world-size shares out the batches")
    for name in Augmentation._fields:
        if not 0 <= (cfg.task[name] or 0) < 1:
            raise SetieError(f"--{name.replace('_', '-')} must be from 0 to below 1, not {cfg.task[name]}")
    if cfg.common.tensorboard_logdir and not importlib.util.find_spec("tensorboard"):
        raise SetieError("--tensorboard-logdir needs TensorBoard: pip install tensorboard")


def uses_cuda_graph(cfg: DictConfig, config: ModelConfig) -> bool:
    """By default, wherever one can run. Raises `SetieError` if --cuda-graph insists on one elsewhere."""
    if not config.architecture or not family_of(config.architecture).packed:
        lacking = "a BART, T5, BERT or RoBERTa backbone"
    elif cfg.common.cpu or cfg.distributed_training.distributed_world_size > 1:
        lacking = "exactly one GPU; of several, choose one with CUDA_VISIBLE_DEVICES"
    else:
        return not cfg.model.no_cuda_graph
    if cfg.model.cuda_graph:
        raise SetieError(f"--cuda-graph needs {lacking}")
    return False


def check_generation(cfg: DictConfig, defaults: type) -> None:
    """Check the flags of `fairseq-generate` and `fairseq-interactive`."""
    search = cfg.generation
    if flag := _changed(search, GenerationConfig, [name for name in search if name not in _OF_SEARCH]):
        raise SetieError(f"{flag} does not work with this task, whose search takes only --beam and --nbest")
    if flag := _changed(cfg.task, defaults, _OF_TRAINING):
        raise SetieError(f"{flag} has no effect on generation; give it to fairseq-train")
    if cfg.bpe or cfg.tokenizer or cfg.common_eval.post_process:
        raise SetieError("this task reads and prints plain text, so it takes no --bpe, --tokenizer or --post-process")
    if cfg.scoring._name != "set_f1":
        raise SetieError(f"--scoring {cfg.scoring._name} cannot score sets of objects; leave it out")
    if not 1 <= search.nbest <= search.beam:
        raise SetieError(f"--nbest must be from 1 to --beam, which is {search.beam}, not {search.nbest}")


def _changed(given: DictConfig, defaults: type, names: Iterable[str]) -> str | None:
    """The first of those options that is not at its default, as a flag."""
    usual = {field.name: field.default for field in fields(defaults)}
    changed = (name for name in names if name in usual and given[name] != usual[name])
    return next((f"--{name.replace('_', '-')}" for name in changed), None)
