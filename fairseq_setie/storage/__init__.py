"""What is stored: configs, checkpoints and exported models."""

from .models import WEIGHTS, Stored, config_in, find, load, read_checkpoint, read_config, task_state

__all__ = ["WEIGHTS", "Stored", "config_in", "find", "load", "read_checkpoint", "read_config", "task_state"]
