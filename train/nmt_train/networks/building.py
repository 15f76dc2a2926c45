"""From a checkpoint to a PyTorch network that is ready to train."""

from fnmatch import fnmatchcase
from typing import Any

import torch
from torch import Tensor, nn

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Description
from nmt_export.networks.recurrent import Recurrent
from nmt_runtime.errors import InputError
from nmt_train.devices import World
from nmt_train.networks.base import Network
from nmt_train.networks.recurrent import EncoderDecoder, PositionWise
from nmt_train.networks.transformer import TransformerNetwork
from nmt_train.recipe.schema import TrainingSettings


def build_network(model: Checkpoint, settings: TrainingSettings, world: World) -> Network[Any]:
    with torch.device("meta"):
        network = _empty_network(model.network, settings)
    weights = {name: torch.tensor(weight, device=world.device) for name, weight in model.weights.items()}
    network.load_state_dict(weights, assign=True)
    # cuDNN moves recurrent weights into one buffer. That must come before the optimizer's views of them.
    network.to(world.device)
    for pattern in settings.freeze or ():
        if not (
            matches := [weight for name, weight in network.named_parameters() if fnmatchcase(name, pattern)]
        ):
            raise InputError(f"freeze: no weight matches {pattern!r}; names look like {list(weights)[-1]}")
        for weight in matches:
            weight.requires_grad_(False)
    if not trained_weights(network):
        raise InputError("freeze leaves no weight to train")
    for module in network.modules():
        if (
            world.bfloat16
            and isinstance(module, nn.Linear)
            and not any(each.requires_grad for each in module.parameters())
        ):
            module.bfloat16()  # once, where autocast would do it for every batch
    return network


def _empty_network(description: Description, settings: TrainingSettings) -> Network[Any]:
    dropout = settings.dropout or 0.0
    if isinstance(description, Recurrent):
        return (PositionWise if description.positions else EncoderDecoder)(description, dropout)
    return TransformerNetwork(description, dropout_rate=dropout, cache_megabytes=settings.cache_megabytes)


def trained_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: weight.detach() for name, weight in network.named_parameters() if weight.requires_grad}
