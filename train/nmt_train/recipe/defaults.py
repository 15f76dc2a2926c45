"""The training settings that a recipe leaves to the starting model."""

import math
from typing import Any

from msgspec.structs import replace

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Transformer
from nmt_train.recipe.schema import Recipe

USUAL: dict[str, Any] = {
    "pretrained_rate": 4e-3,
    "label_smoothing": 0.1,
    "dropout": 0.1,
    "freeze": (),
    "max_change": math.inf,
}
# The usual settings cost a Firefox student over 10 chrF on general text within minutes.
GENTLE: dict[str, Any] = {
    "pretrained_rate": 1e-3,
    "label_smoothing": 0.0,
    "dropout": 0.0,
    "max_change": 2.5e-3,
}


def knows_directions(recipe: Recipe, base: Checkpoint) -> bool:
    known = {f"{each.source}-{each.target}" for each in base.directions}
    return all(known.issuperset(corpus.directions) for corpus in recipe.corpus)


def with_defaults(recipe: Recipe, base: Checkpoint | None) -> Recipe:
    """Gentle for a post-norm Transformer, as Marian trains them, unless it must learn a new direction."""
    defaults, network = USUAL, base and base.network
    if (
        base
        and isinstance(network, Transformer)
        and not network.decoder.norm_first
        and knows_directions(recipe, base)
    ):
        # Training the tables would push down every word that a small corpus lacks.
        tables = {network.embedding_name("encoder"), network.embedding_name("decoder"), network.output_name}
        defaults = GENTLE | {"freeze": (*sorted(tables), *["output.bias"] * network.output_bias)}
    unset = {name: value for name, value in defaults.items() if getattr(recipe.training, name) is None}
    int8_only = bool(base and base.int8_scales) if recipe.int8_only is None else recipe.int8_only
    return replace(recipe, training=replace(recipe.training, **unset), int8_only=int8_only)
