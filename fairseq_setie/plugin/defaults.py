"""The default recipe. It reaches beyond the task's own options, for which fairseq has no extension point."""

import argparse
import logging
import math

import torch
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.optim.lr_scheduler.fixed_schedule import FixedLRScheduleConfig
from fairseq.optim.lr_scheduler.polynomial_decay_schedule import PolynomialDecayLRScheduleConfig
from omegaconf import DictConfig

from ..decoding import Decoding
from ..models.config import ModelConfig
from ..models.kind import Recipe
from .datasets import SourceDataset
from .optimizer import FusedAdamWConfig

WARMUP = 0.06
"""The share of the updates over which the learning rate rises."""
VALIDATIONS = 5
"""The fewest validations in a run. Validating after every epoch would take a fifth of its time."""
_BRIEF_EPOCH = 1000
"""On a GPU, an epoch with fewer updates takes seconds, as saving it does. It is saved only if it is validated."""
_SCHEDULERS = {"polynomial_decay": PolynomialDecayLRScheduleConfig, "fixed": FixedLRScheduleConfig}
_UNSET = -1

logger = logging.getLogger(__name__)


def add_defaults(parser: argparse.ArgumentParser, recipe: Recipe) -> None:
    """Set the recipe's defaults on the parser of one of fairseq's commands, which must be parsing `sys.argv`."""
    # The loader's work is slight, and a worker would take a core from the model.
    parser.set_defaults(num_workers=0, data_buffer_size=0, max_tokens=16384, scoring="set_f1")
    if parser.get_default("max_epoch") is None:  # not fairseq-train
        parser.set_defaults(max_tokens=2**16, beam=Decoding.beam)
        return
    parser.set_defaults(
        has_recipe=True,
        batch_size=_UNSET,
        batch_size_valid=64,
        lr=[_UNSET],
        clip_norm=1.0,
        validate_interval=_UNSET,
        save_interval=_UNSET,
        best_checkpoint_metric="f1",
        patience=recipe.patience,
        load_checkpoint_on_all_dp_ranks=True,  # a broadcast checkpoint would have to be unpickled unsafely
    )
    if not torch.cuda.is_available():  # or several processes would train nothing, and exit as if they had
        parser.set_defaults(cpu=True, distributed_backend="gloo", distributed_no_spawn=True, ddp_backend="legacy_ddp")
    # fairseq adds the flags of the choices that it saw before this point, and so not those of our defaults.
    chooser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in ("--optimizer", "--lr-scheduler"):
        chooser.add_argument(flag)
    chosen, _ = chooser.parse_known_args()
    if chosen.optimizer is None:
        parser.set_defaults(optimizer="fused_adamw")
        gen_parser_from_dataclass(parser, FusedAdamWConfig())
    if (scheduler := chosen.lr_scheduler or recipe.scheduler) in ("polynomial_decay", recipe.scheduler):
        gen_parser_from_dataclass(parser, _SCHEDULERS[scheduler]())
        parser.set_defaults(lr_scheduler=scheduler, warmup_updates=_UNSET, total_num_update=0)


def complete(cfg: DictConfig, config: ModelConfig, sources: SourceDataset) -> None:
    """Fill in what depends on the data or on other flags: the batches, the rate, the schedules, and what is kept."""
    optimization, scheduler, checkpoint = cfg.optimization, cfg.lr_scheduler, cfg.checkpoint
    checkpoint.maximize_best_checkpoint_metric = checkpoint.best_checkpoint_metric != "loss"
    checkpoint.no_epoch_checkpoints |= checkpoint.keep_last_epochs <= 0
    schedule = config.kind.schedule(len(sources))
    if cfg.dataset.batch_size == _UNSET:
        cfg.dataset.batch_size = schedule.batch_size
    batches = len(sources.batch_by_size(sources.ordered_indices(), cfg.dataset.max_tokens, cfg.dataset.batch_size))
    if not optimization.max_epoch and not optimization.max_update:
        optimization.max_epoch = schedule.epochs
    if optimization.lr == [_UNSET]:
        optimization.lr = [config.kind.learning_rate(config)]
        for part in (cfg.optimizer, scheduler):
            part.lr = list(optimization.lr)
    per_epoch = math.ceil(batches / (cfg.distributed_training.distributed_world_size * optimization.update_freq[-1]))
    total = min(filter(None, (optimization.max_epoch * per_epoch, optimization.max_update)))
    set_intervals(cfg, math.ceil(total / per_epoch), per_epoch)
    logger.info("training for %d updates", total, extra={"updates": total})
    if scheduler._name == "polynomial_decay":
        total = scheduler.total_num_update = scheduler.total_num_update or total
    if scheduler.get("warmup_updates") == _UNSET:
        scheduler.warmup_updates = int(WARMUP * total)


def set_intervals(cfg: DictConfig, epochs: int, updates_per_epoch: int) -> None:
    """Fill in how many epochs pass between validations, and between checkpoints."""
    dataset, checkpoint = cfg.dataset, cfg.checkpoint
    is_free = dataset.validate_interval == checkpoint.save_interval == _UNSET and checkpoint.no_epoch_checkpoints
    if dataset.validate_interval == _UNSET:
        each_counts = checkpoint.patience > 0 or checkpoint.save_interval > 1 or checkpoint.keep_best_checkpoints > 0
        dataset.validate_interval = 1 if each_counts else validation_interval(epochs)
    if checkpoint.save_interval == _UNSET:
        is_brief = not cfg.common.cpu and updates_per_epoch < _BRIEF_EPOCH
        checkpoint.save_interval = dataset.validate_interval if is_free and is_brief else 1


def check_rates(cfg: DictConfig, model: torch.nn.Module) -> None:
    """Warn if `model` gives some parts a learning rate of their own, which the optimizer will ignore."""
    if cfg.optimizer._name != "fused_adamw" and any(getattr(each, "rate", 1) != 1 for each in model.parameters()):
        logger.warning(
            f"--optimizer {cfg.optimizer._name} trains all of the model at --lr, so its new layers may learn too "
            "slowly; the default optimizer gives them a higher rate"
        )


def validation_interval(epochs: int) -> int:
    """The epochs between two validations. It divides `epochs`, so that the last epoch is validated."""
    return max((each for each in range(1, epochs // VALIDATIONS + 1) if epochs % each == 0), default=1)
