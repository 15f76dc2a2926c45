"""Weight updates, and the schedule of their size."""

from collections.abc import Collection
from typing import Any

import torch

from nmt_export.networks.quantization import is_table
from nmt_train.networks.base import Network
from nmt_train.recipe.schema import TrainingSettings

BETAS = (0.9, 0.98)
SMALLEST_SCALE = 0.02  # lets a pretrained weight that is near zero, such as a bias, move at all
SMALLEST_RATE_SHARE = 0.01


def rate_share(progress: float, settings: TrainingSettings) -> float:
    """The share of the full rate at `progress` through the budget: up, level, then straight down."""
    rising = progress / settings.warm_up if settings.warm_up else 1.0
    falling = (1 - progress) / settings.decay if settings.decay else 1.0
    return max(SMALLEST_RATE_SHARE, min(1.0, rising, falling))


def size_of(weight: torch.Tensor) -> float:
    return max(SMALLEST_SCALE, float(weight.square().mean().sqrt()))


class Optimizer:
    """Muon for new matrices and AdamW for the rest, with each part of a fused projection on its own.

    A pretrained weight moves in proportion to its own size. T5's keys are eight times as large as its queries
    and ten times MiniLM's, so no absolute rate suits them all.
    """

    def __init__(self, network: Network[Any], new: Collection[str], settings: TrainingSettings) -> None:
        self._settings = settings
        self._weights = []
        muon, adamw = list[dict[str, Any]](), list[dict[str, Any]]()
        for name, weight in network.named_parameters():
            if not weight.requires_grad:
                continue
            parts = weight.detach().chunk(network.fused_parts(name))  # views, so updates reach the weight
            self._weights.append((weight, parts))
            for part in parts:
                rate = settings.learning_rate
                if name not in new:
                    assert settings.pretrained_rate, "the recipe has not been given its defaults"
                    rate = settings.pretrained_rate * size_of(part)
                new_matrix = name in new and part.ndim == 2
                groups = muon if new_matrix and settings.optimizer == "muon" and not is_table(name) else adamw
                groups.append(
                    {"params": [part], "full_rate": rate, "weight_decay": settings.weight_decay * new_matrix}
                )
        self._optimizers: list[torch.optim.Optimizer] = []
        if adamw:
            self._optimizers.append(torch.optim.AdamW(adamw, betas=BETAS, fused=True))
        if muon:
            self._optimizers.append(torch.optim.Muon(muon, adjust_lr_fn="match_rms_adamw"))

    def clip(self) -> float:
        """Clip the gradients, and return the norm that they had."""
        return float(
            torch.nn.utils.clip_grad_norm_([weight for weight, _ in self._weights], self._settings.clip)
        )

    def step(self, progress: float) -> None:
        for weight, parts in self._weights:
            assert weight.grad is not None
            assert parts[0].data_ptr() == weight.data_ptr(), "a weight has moved, and would no longer learn"
            for part, gradient in zip(parts, weight.grad.chunk(len(parts)), strict=True):
                part.grad = gradient
            weight.grad = None
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = group["full_rate"] * rate_share(progress, self._settings)
            optimizer.step()
            optimizer.zero_grad()

    def state(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self._optimizers]

    def restore(self, state: list[dict[str, Any]]) -> None:
        for optimizer, saved in zip(self._optimizers, state, strict=True):
            optimizer.load_state_dict(saved)
