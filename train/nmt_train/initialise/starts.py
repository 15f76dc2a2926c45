"""The three ways to begin: from scratch, from a pretrained encoder, or from a whole model."""

import dataclasses
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Stack, Transformer, Weights, weight_shapes
from nmt_runtime.engine.vocabulary import Vocabulary
from nmt_runtime.models.manifest import Decoding, Direction, Provenance
from nmt_train.corpora.dataset import PairSet
from nmt_train.corpora.sampling import ALWAYS_SPELT, characters_of, sample_sentences
from nmt_train.initialise import vocabularies
from nmt_train.initialise.minilm import PretrainedEncoder
from nmt_train.recipe.schema import ModelSettings, Recipe, languages_of

VOCABULARY_SAMPLE = 200_000  # sentences
SMALLEST_VOCABULARY, LARGEST_VOCABULARY = 1000, 16_000


@dataclass(frozen=True, slots=True)
class Start:
    checkpoint: Checkpoint
    new: frozenset[str]  # the weights that have had no training


def from_scratch(recipe: Recipe, sets: Sequence[PairSet], characters: set[str]) -> Start:
    settings, languages, targets = recipe.model, _languages(sets), _target_languages(sets)
    share = VOCABULARY_SAMPLE // len(languages)
    sample = [sentence for language in languages for sentence in sample_sentences(sets, language, share)]
    size = recipe.vocabulary.size or fitting_size(sets)
    learnt = vocabularies.train_vocabulary(sample, characters | ALWAYS_SPELT, recipe.vocabulary.kind, size)
    vocabulary = vocabularies.extend(learnt, [""] * len(targets)).changed(cleanup=recipe.cleanup)
    network = Transformer(
        width=settings.width,
        source_vocabulary_size=len(vocabulary),
        target_vocabulary_size=len(vocabulary),
        encoder=_new_stack(settings, settings.encoder_layers, settings.width),
        decoder=_new_decoder(settings, settings.width),
        output_bias=True,
    )
    return _with_new_decoder(recipe, sets, network, {}, (vocabulary, vocabulary), ())


def from_encoder(recipe: Recipe, sets: Sequence[PairSet], encoder: PretrainedEncoder) -> Start:
    targets, source = _target_languages(sets), encoder.vocabulary
    characters = characters_of(sets, targets) | ALWAYS_SPELT
    kept = vocabularies.spelling_ids(source, characters)
    for language in targets:
        counts = vocabularies.count_pieces(source, sample_sentences(sets, language, VOCABULARY_SAMPLE))
        size = recipe.vocabulary.target_sizes.get(language, recipe.vocabulary.size or fitting_size(sets))
        kept.update(i for i, _ in counts.most_common(size))
    target = vocabularies.restrict(source, sorted(kept))
    target = vocabularies.extend(
        target, vocabularies.unknown_characters(target, characters) + [""] * len(targets)
    )
    network = Transformer(
        width=encoder.width,
        source_vocabulary_size=len(source),
        target_vocabulary_size=len(target),
        encoder=encoder.stack,
        decoder=_new_decoder(recipe.model, encoder.width),
        shared_embeddings=False,
        output_bias=True,
    )
    start = _with_new_decoder(recipe, sets, network, encoder.weights, (source, target), encoder.prefix_ids)
    # The decoder's table begins as the encoder's, so that it starts out knowing which pieces mean the same.
    rows = encoder.weights["encoder.embedding.weight"][sorted(kept)]
    rows -= rows.mean(axis=0)
    start.checkpoint.weights[network.output_name][: len(kept)] = rows / np.linalg.norm(rows, axis=1)[:, None]
    return start


def from_model(recipe: Recipe, sets: Sequence[PairSet], model: Checkpoint) -> Start:
    """Add an id for each character that `model` cannot spell, and a prompt token for each new target.

    A model that must stay near its start could not learn a new character, so it is given none.
    """
    known = {(each.source, each.target): each for each in model.directions}
    new_targets = sorted({target for source, target in _pairs(sets) if (source, target) not in known})
    source_letters = characters_of(sets, [source for source, _ in _pairs(sets)])
    target_letters = characters_of(sets, _target_languages(sets))
    letters = {
        *vocabularies.unknown_characters(model.source_vocabulary, source_letters),
        *vocabularies.unknown_characters(model.target_vocabulary, target_letters),
    }
    if (recipe.training.max_change or math.inf) < math.inf:
        letters = set()
    grown = _grow(model, [*sorted(letters), *[""] * len(new_targets)], np.random.default_rng(recipe.seed))
    first_prompt = len(grown.source_vocabulary) - len(new_targets)
    directions = []
    for source, target in _pairs(sets):
        old = known.get((source, target))
        prefix_ids = old.prefix_ids if old else (first_prompt + new_targets.index(target),)
        start_id = (old or _likest(model.directions, target)).start_id
        directions.append(Direction(source=source, target=target, start_id=start_id, prefix_ids=prefix_ids))
    textless = [
        i
        for i, piece in enumerate(grown.target_vocabulary.pieces)
        if i >= len(model.target_vocabulary) and not piece
    ]
    banned = tuple(sorted({*model.decoding.banned_ids, model.target_vocabulary.unknown_id, *textless}))
    added = "".join(grown.target_vocabulary.pieces[len(model.target_vocabulary) :])
    decoding = replace(model.decoding, banned_ids=banned, added_letters=model.decoding.added_letters + added)
    return Start(dataclasses.replace(grown, directions=tuple(directions), decoding=decoding), frozenset())


def fitting_size(sets: Sequence[PairSet]) -> int:
    """A small corpus cannot teach many pieces."""
    return min(LARGEST_VOCABULARY, max(SMALLEST_VOCABULARY, sum(len(each.sources) for each in sets) // 10))


def _likest(directions: Sequence[Direction], target: str) -> Direction:
    return next((each for each in directions if each.target == target), directions[0])


def _pairs(sets: Sequence[PairSet]) -> list[tuple[str, str]]:
    return sorted({languages_of(each.direction) for each in sets})


def _languages(sets: Sequence[PairSet]) -> list[str]:
    return sorted({language for pair in _pairs(sets) for language in pair})


def _target_languages(sets: Sequence[PairSet]) -> list[str]:
    return sorted({target for _, target in _pairs(sets)})


def _new_stack(settings: ModelSettings, layers: int, width: int) -> Stack:
    return Stack(
        layers=layers,
        heads=settings.heads,
        head_size=max(1, width // settings.heads),
        feed_forward_width=settings.feed_forward_width,
        norm_first=True,
        embedding_scale=width**0.5,
    )


def _new_decoder(settings: ModelSettings, width: int) -> Stack:
    return replace(_new_stack(settings, settings.decoder_layers, width), ssru=settings.decoder == "ssru")


def _with_new_decoder(
    recipe: Recipe,
    sets: Sequence[PairSet],
    network: Transformer,
    pretrained: Weights,
    sides: tuple[Vocabulary, Vocabulary],
    prefix_ids: tuple[int, ...],
) -> Start:
    """The last ids of the target vocabulary are the start tokens of the target languages."""
    generator, targets = np.random.default_rng(recipe.seed), _target_languages(sets)
    shapes = {name: shape for name, shape in weight_shapes(network).items() if name not in pretrained}
    start_ids = dict(zip(targets, range(len(sides[1]) - len(targets), len(sides[1])), strict=True))
    checkpoint = Checkpoint(
        provenance=Provenance(name=recipe.name),
        network=network,
        weights=pretrained | {name: initial_weight(name, shape, generator) for name, shape in shapes.items()},
        source_vocabulary=sides[0],
        target_vocabulary=sides[1],
        directions=tuple(
            Direction(source=source, target=target, start_id=start_ids[target], prefix_ids=prefix_ids)
            for source, target in _pairs(sets)
        ),
        decoding=Decoding(
            max_source_tokens=min(network.encoder.max_positions, recipe.training.max_tokens),
            max_target_tokens=network.decoder.max_positions,
            banned_ids=(sides[1].unknown_id, *start_ids.values()),
        ),
    )
    return Start(checkpoint, frozenset(shapes))


def initial_weight(name: str, shape: tuple[int, ...], generator: np.random.Generator) -> NDArray[np.float32]:
    if len(shape) == 1:
        return np.full(shape, name.endswith("norm.weight"), np.float32)
    return generator.standard_normal(shape, np.float32) * np.float32(shape[1] ** -0.5)


def _grow(model: Checkpoint, pieces: Sequence[str], generator: np.random.Generator) -> Checkpoint:
    """Append `pieces` to both vocabularies, and a row for each to every table."""
    if not pieces:
        return model
    network, source, target = model.network, model.source_vocabulary, model.target_vocabulary
    assert isinstance(network, Transformer), "a recurrent network keeps its vocabularies"
    tables = {network.embedding_name("encoder"): source, network.embedding_name("decoder"): target}
    tables[network.output_name] = target
    weights = dict(model.weights)
    for name, vocabulary in tables.items():
        table = weights[name]
        rows = generator.standard_normal((len(pieces), network.width), np.float32) * table.std(axis=0)
        for row, piece in zip(rows, pieces, strict=True):
            if piece:
                # The model has met this letter as its unknown piece, and knows the letters that it resembles.
                relatives = (
                    vocabulary.ids.get(piece.lower()),
                    vocabulary.ids.get(unicodedata.normalize("NFD", piece)[0]),
                )
                kin = [table[i] for i in relatives if i is not None] or [row]
                row[:] = 0.6 * table[vocabulary.unknown_id] + 0.6 * np.mean(kin, axis=0) + 0.2 * row
        weights[name] = np.concatenate([table, rows])
    if network.output_bias:
        weights["output.bias"] = np.pad(weights["output.bias"], (0, len(pieces)), mode="minimum")
    # A letter that one side has already keeps its trained row there.
    source, target = (
        vocabularies.extend(side, ["" if piece in side.ids else piece for piece in pieces])
        for side in (source, target)
    )
    network = replace(network, source_vocabulary_size=len(source), target_vocabulary_size=len(target))
    return dataclasses.replace(
        model,
        network=network,
        weights=weights,
        source_vocabulary=source,
        target_vocabulary=target,
        int8_scales={},
        shortlist=None,
    )
