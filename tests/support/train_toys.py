"""A toy language that a tiny network learns in seconds, and the parts of a run built on it."""

import itertools
import random

import msgspec
import torch

from nmt_train.corpora.dataset import load_dataset
from nmt_train.devices import World
from nmt_train.initialise.preparation import make_plan
from nmt_train.recipe.files import complete
from nmt_train.recipe.schema import Recipe
from nmt_train.training.loop import Trainer
from nmt_train.training.run_folder import RunFolder

CPU = World(torch.device("cpu"), bfloat16=False)
WORDS = {
    "red": "rot",
    "blue": "blau",
    "cat": "katze",
    "dog": "hund",
    "fish": "fisch",
    "tree": "baum",
    "sun": "sonne",
}
TINY = {"width": 32, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "feed_forward_width": 64}
SMALL = {"width": 32, "embedding_width": 16, "readout_width": 32}
FLAT = {"position_wise": True, "decoder_layers": 0}
RECURRENT_KINDS = {
    "none": {"cell": "lstm", "decoder_layers": 2},
    "dot": {"attention": "dot", "bidirectional": True, "encoder_layers": 2},
    "linear": {"attention": "linear", "cell": "lstm", "bidirectional": True},
    "bilinear": {"attention": "bilinear", "encoder_layers": 2, "decoder_layers": 2},
    "plain": FLAT | {"embedding_width": 0},
    "embedding": FLAT | {"cell": "lstm"},
    "bidirectional": FLAT | {"embedding_width": 0, "bidirectional": True},
    "repeat": {"position_wise": True, "embedding_width": 0, "cell": "lstm"},
    "combined": {"position_wise": True, "bidirectional": True},
}


class KillAt:
    def __init__(self, step):
        self.step = step

    def stepped(self, progress, spent):
        if progress.step == self.step:
            raise KeyboardInterrupt

    def began(self, baseline):
        pass

    def validated(self, progress):
        pass


def toy_pairs():
    """Two or three words, translated one by one and put in reverse order."""
    phrases = [words for size in (2, 3) for words in itertools.permutations(WORDS, size)]
    random.Random(0).shuffle(phrases)
    return [(" ".join(words), " ".join(WORDS[word] for word in reversed(words))) for words in phrases]


def write_tsv(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def toy_recipe(folder, *, training=(), **sections):
    write_tsv(folder / "toy.tsv", toy_pairs())
    corpus = {"path": "toy.tsv", "columns": ["en", "de"], "directions": {"en-de": 1}, "dev": 8, "test": 8}
    settings = {"steps": 12, "batch_tokens": 200, "validations": 3, "precision": "float32"} | dict(training)
    fields = {
        "name": "toy",
        "corpus": [corpus],
        "model": TINY,
        "vocabulary": {"kind": "word"},
        "training": settings,
    }
    return complete(msgspec.convert(fields | sections, Recipe))


def recurrent_recipe(folder, kind, **sections):
    return toy_recipe(folder, model={}, recurrent=SMALL | RECURRENT_KINDS[kind], **sections)


def write_recipe(path, recipe):
    """JSON's strings, numbers and arrays are TOML's too, so only tables need spelling out."""

    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(entries(item)) + "}"
        return (
            f"[{', '.join(map(value, item))}]"
            if isinstance(item, tuple)
            else msgspec.json.encode(item).decode()
        )

    def entries(table):
        return [f"{key} = {value(item)}" for key, item in table.items() if item is not None]

    path.write_text("\n".join(entries(msgspec.to_builtins(recipe))), encoding="utf-8")
    return path


def plan_for(recipe, folder):
    return make_plan(recipe, load_dataset(recipe, folder), folder, threads=1)


def trainer_for(plan, folder, world=CPU):
    folder.mkdir(exist_ok=True)
    return Trainer(plan.recipe, plan.start, plan.train, plan.dataset.dev, RunFolder(folder), world)
