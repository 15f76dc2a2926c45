"""Draws from weighted corpora."""

import random
import string
from collections.abc import Iterator, Sequence

from nmt_train.corpora.dataset import PairSet
from nmt_train.recipe.schema import languages_of

ALWAYS_SPELT = frozenset(string.ascii_letters + string.digits + string.punctuation)  # names, codes, numbers


def epoch_size(sets: Sequence[PairSet]) -> float:
    return sum(each.weight * len(each.sources) for each in sets)


def sides_of(sets: Sequence[PairSet]) -> Iterator[tuple[str, Sequence[str], float]]:
    """The language, sentences and weight of both sides of every set."""
    for each in sets:
        for language, sentences in zip(
            languages_of(each.direction), (each.sources, each.targets), strict=True
        ):
            yield language, sentences, each.weight


def sample_sentences(sets: Sequence[PairSet], language: str, most: int) -> list[str]:
    """About `most` sentences in `language`, or an epoch's if that is fewer, in proportion to the weights."""
    sides = [(sentences, weight) for each, sentences, weight in sides_of(sets) if each == language]
    share = min(1.0, most / sum(weight * len(sentences) for sentences, weight in sides))
    generator, sample = random.Random(0), list[str]()
    for sentences, weight in sides:
        whole, rest = divmod(max(1, round(share * weight * len(sentences))), len(sentences))
        sample += [*sentences] * whole + generator.sample(sentences, rest)
    return sample


def characters_of(sets: Sequence[PairSet], languages: Sequence[str]) -> set[str]:
    characters: set[str] = set()
    # Both directions of a corpus share their lists.
    for sentences in {
        id(side): side for language, side, _ in sides_of(sets) if language in languages
    }.values():
        for sentence in sentences:
            characters.update(sentence)
    return characters - {" "}
