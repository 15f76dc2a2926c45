"""The beginning of a recurrent network: a vocabulary for each side, and fresh weights."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import asdict, replace
from numpy.typing import NDArray

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Weights
from nmt_export.networks.recurrent import Recurrent
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.errors import InputError
from nmt_runtime.models.manifest import Decoding, Direction, Provenance
from nmt_train.corpora.dataset import PairSet
from nmt_train.initialise import vocabularies
from nmt_train.initialise.starts import VOCABULARY_SAMPLE, Start, fitting_size, initial_weight
from nmt_train.recipe.schema import Recipe, RecurrentSettings, languages_of

EMBEDDING_SPREAD = 0.3
MAX_TARGET_TOKENS = 512
_CANDIDATE = 2  # its place among the gates, in a GRU and an LSTM alike
_SHARPNESS = 3


def from_scratch(recipe: Recipe, settings: RecurrentSettings, sets: Sequence[PairSet]) -> Start:
    pairs = sorted({languages_of(each.direction) for each in sets})
    targets = sorted({target for _, target in pairs})
    sides = [[text for each in sets for text in getattr(each, side)] for side in ("sources", "targets")]
    source, target = (_vocabulary(recipe, sentences, fitting_size(sets)) for sentences in sides)
    # These networks do not carry over to sentences longer than any that they have seen.
    longest = max(
        len(one.encode(text)) for one, side in zip((source, target), sides, strict=True) for text in side
    )
    limit = min(longest + 1, recipe.training.max_tokens)
    start_ids = dict(zip(targets, range(len(target), len(target) + len(targets)), strict=True))
    target = vocabularies.extend(target, [""] * len(targets))
    shape = asdict(settings)
    positions = limit if shape.pop("position_wise") else 0
    network = Recurrent(
        source_vocabulary_size=len(source), target_vocabulary_size=len(target), positions=positions, **shape
    )
    # Where a rare word is due, the unknown piece gets the sentence flagged. Any other word would pass.
    unknown = () if recipe.vocabulary.kind == "word" else (target.unknown_id,)
    checkpoint = Checkpoint(
        provenance=Provenance(name=recipe.name),
        network=network,
        weights=_fresh_weights(network, np.random.default_rng(recipe.seed)),
        source_vocabulary=source,
        target_vocabulary=target,
        directions=tuple(Direction(source=a, target=b, start_id=start_ids[b]) for a, b in pairs),
        decoding=Decoding(
            max_source_tokens=limit,
            max_target_tokens=positions or MAX_TARGET_TOKENS,
            banned_ids=(*unknown, *start_ids.values()),
        ),
    )
    return Start(checkpoint, frozenset(checkpoint.weights))


def from_model(sets: Sequence[PairSet], model: Checkpoint) -> Start:
    """The network keeps its vocabularies, so it can only go on with the directions that it has."""
    known = {f"{each.source}-{each.target}": each for each in model.directions}
    wanted = sorted({each.direction for each in sets})
    if new := [direction for direction in wanted if direction not in known]:
        raise InputError(f"a recurrent model cannot learn {new[0]}, a new direction: train one from scratch")
    directions = tuple(replace(known[each], scores={}, phrasebook=False) for each in wanted)
    return Start(dataclasses.replace(model, directions=directions, int8_scales={}), frozenset())


def _vocabulary(recipe: Recipe, sentences: Sequence[str], usual_size: int) -> Vocabulary:
    settings, sample = recipe.vocabulary, sentences
    if settings.kind == "word":
        counts = Counter(word for sentence in sentences for word in sentence.split())
        usual_size = (
            sum(count >= settings.min_count for count in counts.values()) + vocabularies.CONTROL_PIECES
        )
    else:
        sample = sentences[:: 1 + len(sentences) // VOCABULARY_SAMPLE]
    characters = {letter for sentence in sentences for letter in sentence} - {" "}
    learnt = vocabularies.train_vocabulary(sample, characters, settings.kind, settings.size or usual_size)
    return learnt.changed(cleanup=recipe.cleanup)


def _fresh_weights(network: Recurrent, generator: np.random.Generator) -> Weights:
    weights = {
        name: initial_weight(name, shape, generator) for name, shape in network.weight_shapes().items()
    }
    for name, weight in weights.items():
        if name.endswith("embedding.weight"):
            weight *= EMBEDDING_SPREAD / weight.std()
        elif ".bias_hh" in name:
            weight.reshape(network.gates, -1)[1] = 1  # the gate that keeps the old state begins open
    if not network.embedding_width:
        for offset, name in enumerate(
            name for name in weights if name.startswith("encoder.rnn.weight_ih_l0")
        ):
            _read_ids(weights[name], weights[name.replace("weight", "bias")], network, offset)
    return weights


def _read_ids(
    slopes: NDArray[np.float32], biases: NDArray[np.float32], network: Recurrent, offset: int
) -> None:
    """Make each unit's candidate switch sharply at an id of its own, and keep the gates from saturating.

    With the usual start, all ids past ten look the same. `offset` sets the two directions apart.
    """
    slopes, biases = slopes.reshape(network.gates, -1), biases.reshape(network.gates, -1)  # views
    size, units = network.source_vocabulary_size, slopes.shape[1]
    signs = np.sign(slopes)
    slopes[:] = signs * _SHARPNESS**2 / size
    slopes[_CANDIDATE] = signs[_CANDIDATE] * _SHARPNESS
    biases[:] = -slopes * (np.arange(units) + offset / 2) * size / units
