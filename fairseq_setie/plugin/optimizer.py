"""`--optimizer fused_adamw`: torch's fused AdamW, which scales and clips the gradients in the same pass."""

from dataclasses import dataclass, field
from typing import Any, List

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor

from .options import option


@dataclass
class FusedAdamWConfig(FairseqDataclass):
    adam_betas: List[float] = field(default_factory=lambda: [0.9, 0.999], metadata={"help": "betas for AdamW"})
    adam_eps: float = option(1e-8, "epsilon for AdamW")
    weight_decay: float = option(0.01, "weight decay")
    lr: List[float] = II("optimization.lr")


@register_optimizer("fused_adamw", dataclass=FusedAdamWConfig)
class FusedAdamW(FairseqOptimizer):
    def __init__(self, cfg: FusedAdamWConfig, params: list[Tensor]) -> None:
        super().__init__(cfg)
        self._rates = sorted({getattr(each, "rate", 1) for each in params}, key=lambda rate: rate != 1)
        groups = [{"params": [each for each in params if getattr(each, "rate", 1) == rate]} for rate in self._rates]
        self._optimizer = torch.optim.AdamW(groups, fused=True, **self.optimizer_config)
        self._scale: Tensor | float = 1.0
        """What the gradients are yet to be multiplied by."""

    @property
    def optimizer_config(self) -> dict[str, Any]:
        cfg = self.cfg
        return {
            "lr": cfg.lr[0],
            "betas": tuple(cfg.adam_betas),
            "eps": cfg.adam_eps,
            "weight_decay": cfg.weight_decay,
        }

    def set_lr(self, lr: float) -> None:
        for group, rate in zip(self.param_groups, self._rates, strict=True):
            group["lr"] = lr * rate

    def multiply_grads(self, factor: Tensor | float) -> None:
        self._scale = self._scale * factor

    def clip_grad_norm(self, max_norm: float, aggregate_norm_fn: Any = None) -> Tensor:
        gradients = [parameter.grad for parameter in self.params if parameter.grad is not None]
        norm = torch.nn.utils.get_total_norm(gradients) * self._scale
        if max_norm > 0:
            self.multiply_grads((max_norm / (norm + 1e-6)).clamp(max=1))
        return norm

    def step(self, closure: Any = None, scale: float = 1.0, groups: Any = None) -> None:
        divisor = torch.as_tensor(scale / self._scale, dtype=torch.float32, device=next(self.params).device)
        self._optimizer.grad_scale = divisor  # type: ignore[attr-defined]  # as torch's GradScaler passes it
        self._optimizer.step(closure)

    def zero_grad(self) -> None:
        # On the CPU, gradients that are freed come back as fresh pages, which cost more than zeroing the old.
        self._optimizer.zero_grad(set_to_none=not next(self.params).is_cpu)
        self._scale = 1.0
