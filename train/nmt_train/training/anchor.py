"""Guards against forgetting, by keeping a fine-tuned model near the one that it started as."""

from collections.abc import Mapping
from statistics import median

from torch import Tensor

from nmt_train.training.optimizer import size_of


def relative_change(weights: Mapping[str, Tensor], origin: Mapping[str, Tensor]) -> float:
    """How far the typical tensor has moved, as a share of its size."""
    return median(
        float((weights[name] - start).square().mean().sqrt()) / size_of(start)
        for name, start in origin.items()
    )


def pulled_back(
    weights: Mapping[str, Tensor], origin: Mapping[str, Tensor], limit: float
) -> dict[str, Tensor]:
    """The furthest point on the straight line from `origin` to `weights` that has changed by `limit`.

    The first part of that line brings most of a domain's gain, and the last part most of the forgetting.
    """
    share = limit / max(limit, relative_change(weights, origin))
    return {name: start.lerp(weights[name], share) for name, start in origin.items()}
