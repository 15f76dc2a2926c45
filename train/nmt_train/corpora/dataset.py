"""From a recipe's files to the pairs that a run trains on, chooses by and reports on."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nmt_runtime.errors import InputError
from nmt_train.corpora.cleaning import Pair, clean, normalize, restyle, sentence_key
from nmt_train.corpora.hold_back import held_back
from nmt_train.corpora.reading import read_pairs, read_sentences
from nmt_train.recipe.schema import Benchmark, Corpus, Recipe, languages_of

MAX_SHARE_SET_ASIDE = 0.1  # for dev, and again for test
_RESERVED = "shares a sentence with dev, test or held-back data"


@dataclass(frozen=True, slots=True)
class PairSet:
    """Pairs of one corpus, facing in one direction."""

    name: str
    direction: str
    sources: Sequence[str]
    targets: Sequence[str]
    weight: float = 1.0
    phrasebook_below: float = 0.0  # a test set's chrF under which the direction is phrasebook grade

    @property
    def label(self) -> str:
        return f"{self.name} {self.direction}"

    def first(self, count: int | None) -> "PairSet":
        return replace(self, sources=self.sources[:count], targets=self.targets[:count])


@dataclass(slots=True)
class Bitext:
    """One corpus, as it is read, cleaned and split."""

    settings: Corpus
    name: str
    languages: tuple[str, str]
    pairs: list[Pair]
    dropped: Counter[str]
    characters: set[str]  # of every pair that was read

    def facing(self) -> Iterator[PairSet]:
        weights = self.settings.directions
        for each in _facing(self.name, _sides(self.pairs, self.languages), weights):
            yield replace(each, weight=weights[each.direction])


@dataclass(frozen=True, slots=True)
class Dataset:
    corpora: list[Bitext]
    dev: list[PairSet]
    test: list[PairSet]


def load_dataset(recipe: Recipe, root: Path) -> Dataset:
    excluded = map(normalize, _excluded_sentences(recipe, root))
    reserved = set(map(sentence_key, map(recipe.cleanup.apply, excluded) if recipe.cleanup else excluded))
    dataset = Dataset(
        [_read_corpus(recipe, corpus, root) for corpus in recipe.corpus],
        [each for benchmark in recipe.dev for each in _read_benchmark(recipe, benchmark, root, reserved)],
        [each for benchmark in recipe.test for each in _read_benchmark(recipe, benchmark, root, reserved)],
    )
    for bitext in dataset.corpora:
        random.Random(recipe.seed).shuffle(bitext.pairs)
        dataset.test.extend(_set_aside(bitext, bitext.settings.test, reserved, "test"))
        dataset.dev.extend(_set_aside(bitext, bitext.settings.dev, reserved, "dev"))
    for bitext in dataset.corpora:
        _drop_reserved(bitext, reserved)
        if not bitext.pairs:
            reasons = ", ".join(f"{count} {reason}" for reason, count in bitext.dropped.items())
            raise InputError(f"{bitext.name} has no pairs left to train on ({reasons or 'it is empty'})")
        if surplus := bitext.pairs[bitext.settings.limit or len(bitext.pairs) :]:
            bitext.dropped["beyond the limit"] = len(surplus)
            del bitext.pairs[-len(surplus) :]
    return Dataset(dataset.corpora, _named_apart(dataset.dev), _named_apart(dataset.test))


def paths_of(path: str | Sequence[str], root: Path) -> list[Path]:
    return [root / Path(each).expanduser() for each in ([path] if isinstance(path, str) else path)]


def _name_of(paths: Sequence[Path]) -> str:
    return paths[0].name.lstrip(".").partition(".")[0]


def _named_apart(sets: Sequence[PairSet]) -> list[PairSet]:
    """Scores are kept by name, and two corpora may both be called "train"."""
    seen, renamed = Counter[str](), []
    for each in sets:
        seen[each.label] += 1
        renamed.append(
            replace(each, name=f"{each.name}-{seen[each.label]}") if seen[each.label] > 1 else each
        )
    return renamed


def _sides(pairs: Sequence[Pair], languages: tuple[str, str]) -> dict[str, list[str]]:
    return {language: [pair[side] for pair in pairs] for side, language in enumerate(languages)}


def _read_corpus(recipe: Recipe, corpus: Corpus, root: Path) -> Bitext:
    paths, languages = paths_of(corpus.path, root), languages_of(next(iter(corpus.directions)))
    if corpus.synthesize:
        kept = languages_of(corpus.synthesize)[0]
        languages = kept, next(language for language in corpus.columns if language not in (kept, ""))
    bitext = Bitext(corpus, _name_of(paths), languages, [], Counter(), set())
    pairs = _noting_characters(
        read_pairs(paths, languages, corpus.columns, bitext.dropped), bitext.characters
    )
    if corpus.restyle:
        pairs = ((restyle(first, languages[0]), restyle(second, languages[1])) for first, second in pairs)
    bitext.pairs.extend(clean(_cut_down(recipe, pairs, bitext.dropped), bitext.dropped))
    return bitext


def _cut_down(recipe: Recipe, pairs: Iterable[Pair], dropped: Counter[str]) -> Iterator[Pair]:
    """With the recipe's clean-up and length cap."""
    for pair in pairs:
        if recipe.cleanup:
            pair = recipe.cleanup.apply(pair[0]), recipe.cleanup.apply(pair[1])
        if recipe.max_words and max(len(side.split()) for side in pair) > recipe.max_words:
            dropped[f"over {recipe.max_words} words"] += 1
        else:
            yield pair


def _noting_characters(pairs: Iterable[Pair], characters: set[str]) -> Iterator[Pair]:
    for pair in pairs:
        characters.update(*pair)
        yield pair


def _read_benchmark(
    recipe: Recipe, benchmark: Benchmark, root: Path, reserved: set[str]
) -> Iterator[PairSet]:
    """All of its sentences join `reserved`, whose languages are mixed.

    The English of one direction's training pair may be another direction's test reference.
    """
    paths, languages = paths_of(benchmark.path, root), languages_of(benchmark.directions[0])
    read = _cut_down(recipe, read_pairs(paths, languages, benchmark.columns), Counter())
    if not (pairs := [pair for pair in read if all(map(normalize, pair))]):
        raise InputError(f"{paths[0]} has no sentence pairs")
    reserved.update(sentence_key(normalize(side)) for pair in pairs for side in pair)
    for each in _facing(benchmark.name or _name_of(paths), _sides(pairs, languages), benchmark.directions):
        yield replace(each.first(benchmark.limit), phrasebook_below=benchmark.phrasebook_below)


def _facing(name: str, sides: dict[str, list[str]], directions: Iterable[str]) -> Iterator[PairSet]:
    for direction in directions:
        source, target = languages_of(direction)
        yield PairSet(name, direction, sides[source], sides[target])


def _excluded_sentences(recipe: Recipe, root: Path) -> Iterator[str]:
    for pattern in map(Path, recipe.exclude):
        folder = root / pattern.parent.expanduser()
        if not (paths := [path for path in folder.glob(pattern.name or "*") if path.is_file()]):
            raise InputError(f"exclude: no file matches {folder / pattern.name}")
        for path in paths:
            yield from read_sentences(path)
    if recipe.hold_back:
        yield from held_back(paths_of(recipe.hold_back.paths, root), recipe.hold_back.sources)


def _drop_reserved(bitext: Bitext, reserved: set[str]) -> None:
    if reserved:
        kept = [pair for pair in bitext.pairs if reserved.isdisjoint(map(sentence_key, pair))]
        bitext.dropped += {_RESERVED: len(bitext.pairs) - len(kept)}
        bitext.pairs = kept


def _set_aside(bitext: Bitext, count: int, reserved: set[str], purpose: str) -> Iterator[PairSet]:
    """Move pairs from the end of `bitext` into sets of their own, and add their sentences to `reserved`."""
    count = min(count, max(1, int(MAX_SHARE_SET_ASIDE * len(bitext.pairs))))
    chosen: list[Pair] = []
    while bitext.pairs and len(chosen) < count:
        pair = bitext.pairs.pop()
        if reserved.isdisjoint(keys := [sentence_key(side) for side in pair]):
            chosen.append(pair)
            reserved.update(keys)
        else:
            bitext.dropped[_RESERVED] += 1
    bitext.dropped += {f"set aside for {purpose}": len(chosen)}
    directions = list(bitext.settings.directions) if chosen else []
    return _facing(bitext.name, _sides(chosen, bitext.languages), directions)
