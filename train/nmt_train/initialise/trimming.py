"""Cuts a pretrained vocabulary down to the pieces that a model's languages use."""

import dataclasses
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import Transformer
from nmt_runtime.errors import InputError
from nmt_train.corpora.dataset import PairSet
from nmt_train.corpora.sampling import ALWAYS_SPELT, characters_of, sides_of
from nmt_train.initialise import vocabularies
from nmt_train.recipe.schema import languages_of

SENTENCES_FROM_EACH = 40_000


def trim(model: Checkpoint, sets: Sequence[PairSet], size: int) -> Checkpoint:
    """Keep `size` pieces of the source vocabulary, and of the target's too where the two share a table."""
    network = check_trimmable(model)
    shared = network.shared_embeddings
    if size >= len(model.source_vocabulary):
        return model
    kept = sorted(_choose(model, sets, size, shared=shared))
    renumber = {old: new for new, old in enumerate(kept)}
    by_id = {network.embedding_name("encoder"), *([network.output_name, "output.bias"] if shared else [])}
    model = dataclasses.replace(
        model,
        int8_scales={},
        shortlist=None,
        network=replace(network, source_vocabulary_size=len(kept)),
        weights={name: weight[kept] if name in by_id else weight for name, weight in model.weights.items()},
        source_vocabulary=vocabularies.restrict(model.source_vocabulary, kept),
        directions=tuple(
            replace(each, prefix_ids=tuple(renumber[i] for i in each.prefix_ids)) for each in model.directions
        ),
    )
    if not shared:
        return model
    return dataclasses.replace(
        model,
        int8_scales={},
        shortlist=None,
        network=replace(network, source_vocabulary_size=len(kept), target_vocabulary_size=len(kept)),
        target_vocabulary=vocabularies.restrict(model.target_vocabulary, kept),
        directions=tuple(replace(each, start_id=renumber[each.start_id]) for each in model.directions),
        decoding=replace(
            model.decoding, banned_ids=tuple(renumber[i] for i in model.decoding.banned_ids if i in renumber)
        ),
    )


def check_trimmable(model: Checkpoint) -> Transformer:
    if not isinstance(model.network, Transformer):
        raise InputError("trim_to is for a Transformer's pretrained vocabulary")
    if model.network.shared_embeddings and model.source_vocabulary.pieces != model.target_vocabulary.pieces:
        raise InputError("trim_to cannot be used with a model whose two vocabularies share one table")
    return model.network


def _choose(model: Checkpoint, sets: Sequence[PairSet], size: int, *, shared: bool) -> set[int]:
    """What spelling and the prompts need, then the commonest pieces, then unseen ones by id."""
    vocabulary = model.source_vocabulary
    every_language = [language for each in sets for language in languages_of(each.direction)]
    kept = vocabularies.spelling_ids(vocabulary, characters_of(sets, every_language) | ALWAYS_SPELT)
    for direction in model.directions:
        kept.update(direction.prefix_ids, [direction.start_id] * shared)
    languages = {each.source for each in model.directions} | {
        each.target for each in model.directions if shared
    }
    shares: dict[int, float] = {}
    for language in sorted(languages):
        counts: Counter[int] = Counter()
        for side in {id(side): side for each, side, _ in sides_of(sets) if each == language}.values():
            counts += vocabularies.count_pieces(vocabulary, side[:SENTENCES_FROM_EACH])
        total = counts.total()
        for i, count in counts.items():
            shares[i] = max(shares.get(i, 0), count / total)  # a small language's pieces count as much
    ranked = sorted(set(vocabulary.ids.values()) - kept, key=lambda i: (-shares.get(i, 0), i))
    return kept.union(ranked[: max(0, size - len(kept))])
