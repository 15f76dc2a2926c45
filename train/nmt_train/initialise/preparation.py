"""Everything that comes before the first step: the data, and the model to start from."""

import dataclasses
import hashlib
import math
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from nmt_export.install.hub import fetch_checkpoint
from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.recurrent import Recurrent
from nmt_export.readers.config_files import UnstatedLanguagesError
from nmt_export.readers.registry import read_checkpoint
from nmt_runtime.console import say
from nmt_runtime.errors import InputError
from nmt_runtime.models import store
from nmt_runtime.models.catalogue import Pair, find_entry
from nmt_runtime.models.console import showing_progress
from nmt_runtime.models.manifest import Provenance
from nmt_train.corpora import statistics
from nmt_train.corpora.dataset import Dataset, PairSet
from nmt_train.corpora.synthesis import synthesize
from nmt_train.initialise import recurrent_start, starts
from nmt_train.initialise.minilm import SENTENCEPIECE_FILE, read_minilm
from nmt_train.initialise.starts import Start
from nmt_train.initialise.trimming import check_trimmable
from nmt_train.recipe.defaults import knows_directions, with_defaults
from nmt_train.recipe.schema import Recipe, languages_of

DEFAULT_MINUTES = 60
DEFAULT_EPOCHS, DEFAULT_FINE_TUNING_EPOCHS = 30, 3
FEWEST_STEPS = 100
CHARACTERS_PER_TOKEN = 3.5


@dataclass(frozen=True, slots=True)
class Plan:
    recipe: Recipe
    dataset: Dataset
    train: list[PairSet]
    start: Start
    base: Checkpoint | None  # the model that is fine-tuned, if it has every direction already


def run_fingerprint(recipe: Recipe, dataset: Dataset) -> str:
    """Changes with whatever would make resuming wrong. The budget and the way of exporting may change."""
    training = asdict(replace(recipe.training, minutes=None, steps=None, patience=1, cache_megabytes=0))
    if training["max_change"] == math.inf:
        del training["max_change"]  # as in the runs of release 0.1.0
    vocabulary = replace(recipe.vocabulary, trim_to=None)
    corpora = [(corpus.directions, corpus.synthesize) for corpus in recipe.corpus]
    network = [recipe.model, recipe.recurrent, recipe.cleanup, vocabulary]
    digest = hashlib.sha256(msgspec.json.encode([recipe.seed, network, recipe.noise, training, corpora]))
    for pairs in (*(each.pairs for each in dataset.corpora), *(each.sources for each in dataset.dev)):
        for pair in pairs:
            digest.update(msgspec.json.encode(pair))
    return digest.hexdigest()


def make_plan(recipe: Recipe, dataset: Dataset, work: Path, threads: int) -> Plan:
    settings = recipe.model
    base = _read_model(settings.fine_tune, recipe) if settings.fine_tune else None
    recipe = with_defaults(recipe, base)
    for bitext in dataset.corpora:
        if base and bitext.settings.synthesize:
            synthesize(bitext, base, work, threads)
    for line in statistics.describe(dataset):
        say(line)
    train = [each for bitext in dataset.corpora for each in bitext.facing()]
    if base and isinstance(base.network, Recurrent):
        start = recurrent_start.from_model(train, base)
    elif recipe.recurrent:
        start = recurrent_start.from_scratch(recipe, recipe.recurrent, train)
    elif base:
        start = starts.from_model(recipe, train, base)
    elif settings.encoder:
        start = starts.from_encoder(
            recipe, train, read_minilm(_folder_of(settings.encoder, SENTENCEPIECE_FILE))
        )
    else:
        start = starts.from_scratch(
            recipe, train, {letter for each in dataset.corpora for letter in each.characters}
        )
    if recipe.vocabulary.trim_to:
        check_trimmable(start.checkpoint)
    model = dataclasses.replace(start.checkpoint, provenance=_provenance(recipe, base))
    base = base if base and knows_directions(recipe, base) else None
    return Plan(_with_budget(recipe, train), dataset, train, Start(model, start.new), base)


def _folder_of(name: str, *extra_files: str) -> Path:
    """A folder, an installed model or a starter, or else a checkpoint from the hub."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    if store.is_installed(name):
        return store.model_folder(name)
    if bundled := [model.folder for model in store.starter_models() if model.name == name]:
        return bundled[0]
    if (entry := find_entry(name)) and entry.index_keys:
        raise InputError(f"to start from {entry.name}, run `nmt-runtime models install {entry.name}` first")
    if not store.is_hub_id(hub_id := entry.origin if entry else name):
        raise InputError(f"{name} is not a folder, an installed model or a hub id such as google-t5/t5-small")
    with showing_progress() as report:
        return fetch_checkpoint(hub_id, extra_files, report)


def _read_model(name: str, recipe: Recipe) -> Checkpoint:
    folder = _folder_of(name)
    try:
        return read_checkpoint(folder)
    except UnstatedLanguagesError:
        return read_checkpoint(folder, [Pair(*languages_of(next(iter(recipe.corpus[0].directions))), "")])


def _provenance(recipe: Recipe, base: Checkpoint | None) -> Provenance:
    origin = recipe.model.fine_tune or recipe.model.encoder or ""
    if origin and Path(origin).expanduser().is_dir():
        origin = Path(origin).resolve().name  # a model that is passed on should not show its maker's folders
    credit = recipe.credit or (base.provenance.credit if base else "")
    return Provenance(name=recipe.name, licence=recipe.licence, credit=credit, origin=origin)


def _with_budget(recipe: Recipe, train: list[PairSet]) -> Recipe:
    """Without a budget, a fixed number of epochs or an hour, whichever ends first."""
    settings = recipe.training
    if settings.minutes or settings.steps:
        return recipe
    characters = sum(
        each.weight * sum(map(len, side)) for each in train for side in (each.sources, each.targets)
    )
    epochs = DEFAULT_FINE_TUNING_EPOCHS if recipe.model.fine_tune else DEFAULT_EPOCHS
    steps = epochs * characters / CHARACTERS_PER_TOKEN / (settings.batch_tokens * settings.accumulate)
    return replace(
        recipe, training=replace(settings, minutes=DEFAULT_MINUTES, steps=max(FEWEST_STEPS, round(steps)))
    )
