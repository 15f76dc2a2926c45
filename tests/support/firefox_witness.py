"""Trains a model of Firefox's kind with our trainer, and has fxtranslate run the file that it is saved as."""

import dataclasses
from dataclasses import dataclass

import fxtranslate
import numpy as np
import torch

from nmt_export.readers.registry import read_checkpoint
from nmt_runtime.models.catalogue import Pair
from nmt_train.corpora.dataset import PairSet
from nmt_train.devices import World
from nmt_train.initialise.starts import Start
from nmt_train.networks.building import build_network
from nmt_train.recipe.schema import Corpus, Recipe, TrainingSettings
from nmt_train.training.batches import Encoder, collate
from nmt_train.training.loop import Trainer
from nmt_train.training.run_folder import RunFolder
from support import marian_writer as marian

CPU = World(torch.device("cpu"), bfloat16=False)


@dataclass(frozen=True)
class Student:
    model: bytes
    vocabularies: tuple[bytes, bytes]
    shortlist: bytes | None

    def write(self, folder, **options):
        return marian.write_folder(folder, self.model, self.vocabularies, self.shortlist, **options)

    def witness(self):
        return fxtranslate.Translator(self.model, *self.vocabularies, self.shortlist)


def pair_set(name, pairs):
    return PairSet(name, "en-de", *map(list, zip(*pairs, strict=True)))


def untrained_student(config, vocabularies, folder):
    model = marian.npz_model(config, marian.random_tensors(config, spread=0))
    return read_checkpoint(marian.write_folder(folder, model, vocabularies), [Pair("en", "de")])


def train_student(start, pairs, dev, settings, work, world=CPU):
    work.mkdir(parents=True, exist_ok=True)
    recipe = Recipe(corpus=(Corpus(path="", directions={"en-de": 1}),), training=settings)
    sets = [pair_set("train", pairs)], [pair_set("dev", dev)]
    trainer = Trainer(recipe, Start(start, frozenset(start.weights)), *sets, RunFolder(work), world)
    trainer.run()
    weights = {name: weight.numpy() for name, weight in trainer.choose().weights.items()}
    return dataclasses.replace(start, weights=weights)


def saved_student(config, trained, pairs, *, best):
    """Quantised as Mozilla does it, with a shortlist of `best` ids for each source id."""
    encode, size = Encoder(trained), len(trained.source_vocabulary)
    examples = [encode(*pair, "en-de") for pair in pairs]
    peaks = input_peaks(trained, examples[:200])
    ours = {name: weight.removesuffix(".weight") for name, _, weight, _ in marian.layout(config)}
    tensors = marian.marian_tensors(config, trained.weights)
    model = marian.binary_model(
        config, tensors, lambda name: peaks["output" if "Wemb" in name else ours[name]]
    )
    lists = marian.likely_targets(((each.source[:-1], each.target[1:-1]) for each in examples), size, best)
    # As many common ids as our reader would widen the list to, so that both engines choose among the same.
    shortlist = marian.binary_shortlist(lists, first=size // 16)
    vocabularies = (trained.source_vocabulary.sentencepiece, trained.target_vocabulary.sentencepiece)
    return Student(model, vocabularies, shortlist)


@torch.no_grad()
def input_peaks(trained, examples):
    """For each matrix, the mean of its input's peaks over some batches, plus 1.1 deviations."""
    network, peaks = build_network(trained, TrainingSettings(), CPU).eval(), {}

    def note(name, values):
        peaks.setdefault(name, []).append(float(values.abs().max()))

    for name, module in network.named_modules():
        if isinstance(module, torch.nn.Linear):
            module.register_forward_pre_hook(lambda _, inputs, name=name: note(name, inputs[0]))
    for start in range(0, len(examples), 8):
        batch = collate(examples[start : start + 8], CPU.device)
        note("output", network(batch.source, batch.previous))
    return {name: np.mean(each) + 1.1 * np.std(each) for name, each in peaks.items()}
