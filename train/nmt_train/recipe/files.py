"""Reads a recipe from TOML, and checks that its parts agree."""

import tomllib
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from nmt_runtime.errors import InputError
from nmt_runtime.formats.document import ReadOptions
from nmt_runtime.formats.encoding import decode
from nmt_runtime.languages import ENGLISH
from nmt_runtime.languages.tags import parse_language
from nmt_runtime.models.routes import split_direction
from nmt_train.recipe.schema import Benchmark, Corpus, ModelSettings, Recipe, language_of, languages_of

SET_ASIDE = 500  # pairs from each corpus, where a recipe names no dev set or no test set


def read_recipe(path: Path) -> Recipe:
    try:
        text = decode(path.read_bytes(), ReadOptions(source=ENGLISH, target=None))
        recipe = msgspec.convert(tomllib.loads(text), Recipe)
        return complete(replace(recipe, name=recipe.name or path.stem))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not a TOML recipe (a corpus goes after --corpus): {error}") from error
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def complete(recipe: Recipe) -> Recipe:
    """Spell every language one way, and see that there is dev and test data."""
    corpora = [_checked_corpus(corpus) for corpus in recipe.corpus]
    if not recipe.dev and not any(corpus.dev for corpus in corpora):
        corpora = [each if each.synthesize else replace(each, dev=SET_ASIDE) for each in corpora]
    if not recipe.test and not any(corpus.test for corpus in corpora):
        corpora = [each if each.synthesize else replace(each, test=SET_ASIDE) for each in corpora]
    recipe = replace(
        recipe,
        corpus=tuple(corpora),
        dev=tuple(map(_checked_benchmark, recipe.dev)),
        test=tuple(map(_checked_benchmark, recipe.test)),
        model=replace(recipe.model, teaching_only=tuple(map(_direction, recipe.model.teaching_only))),
    )
    _check_whole(recipe)
    _check_recurrent(recipe)
    return recipe


def _direction(text: str) -> str:
    if len(split_direction(text)) != 2:
        raise InputError(f"{text!r} is not a direction: write it like en-de")
    source, target = map(parse_language, languages_of(text))
    if source == target:
        raise InputError(f"{text} has the same language on both sides")
    return f"{source}-{target}"


def _check_one_pair(directions: Iterable[str], path: object) -> None:
    if len({frozenset(languages_of(direction)) for direction in directions}) > 1:
        raise InputError(f"the directions of {path} must be between the same two languages")


def _checked_corpus(corpus: Corpus) -> Corpus:
    corpus = replace(
        corpus,
        directions={_direction(direction): weight for direction, weight in corpus.directions.items()},
        columns=tuple(map(language_of, corpus.columns)),
        synthesize=corpus.synthesize and _direction(corpus.synthesize),
    )
    _check_one_pair([*corpus.directions, *filter(None, [corpus.synthesize])], corpus.path)
    if corpus.synthesize and (corpus.dev or corpus.test or len(set(corpus.columns) - {""}) < 2):
        raise InputError(f"to synthesize from {corpus.path}, give its `columns`, and no `dev` or `test`")
    return corpus


def _checked_benchmark(benchmark: Benchmark) -> Benchmark:
    directions = tuple(map(_direction, benchmark.directions))
    _check_one_pair(directions, benchmark.path)
    return replace(benchmark, directions=directions, columns=tuple(map(language_of, benchmark.columns)))


def _check_whole(recipe: Recipe) -> None:
    model, trained = recipe.model, {direction for corpus in recipe.corpus for direction in corpus.directions}
    named = {direction for benchmark in (*recipe.dev, *recipe.test) for direction in benchmark.directions}
    if untrained := sorted(named.union(model.teaching_only) - trained):
        raise InputError(f"no corpus trains {untrained[0]}")
    if not trained.difference(model.teaching_only):
        raise InputError("teaching_only leaves no direction to offer")
    if model.fine_tune and model.encoder:
        raise InputError("give either fine_tune or encoder, not both")
    if model.fine_tune and model.decoder != "attention":
        raise InputError("a fine-tuned model keeps its own decoder: leave out either decoder or fine_tune")
    if not model.fine_tune and any(corpus.synthesize for corpus in recipe.corpus):
        raise InputError("synthesize needs a model to translate with: give fine_tune")
    if not recipe.dev and not any(corpus.dev for corpus in recipe.corpus):
        raise InputError("every corpus is synthetic, so give a [[dev]] set")


def _check_recurrent(recipe: Recipe) -> None:
    settings, vocabulary = recipe.recurrent, recipe.vocabulary
    if vocabulary.min_count > 1 and not (settings and vocabulary.kind == "word"):
        raise InputError('min_count needs [recurrent] and a vocabulary of kind "word"')
    if recipe.cleanup and (recipe.model.fine_tune or recipe.model.encoder):
        raise InputError("[cleanup] is for training from scratch: a pretrained model keeps its own")
    if settings is None:
        return
    if recipe.model != ModelSettings(teaching_only=recipe.model.teaching_only):
        raise InputError("[model] describes a Transformer: give either it or [recurrent]")
    targets = {languages_of(direction)[1] for corpus in recipe.corpus for direction in corpus.directions}
    if settings.position_wise and (settings.attention != "none" or len(targets) > 1):
        raise InputError("a position-wise network has no attention, and only one target language")
    if not (settings.position_wise or (settings.decoder_layers and settings.embedding_width)):
        raise InputError("only a position-wise network can have decoder_layers or embedding_width of 0")
