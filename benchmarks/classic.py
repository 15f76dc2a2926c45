"""Trains classic networks from their recipes, and scores each by published measures and by plainer ones.

    python benchmarks/classic.py smallvocab-plain europarl-dot --data DATA [--against MODEL]

A model that is already in runs/classic/ is only scored. Figures go to benchmarks/results/NAME.json.
Scores are the bare network's, on cleaned-up text, without the checks and retries of `nmt-runtime evaluate`.
"""

import json
import math
import time
from collections.abc import Sequence
from pathlib import Path

import click
import torch
from msgspec.structs import replace
from sacrebleu import BLEU

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.networks.description import weight_shapes
from nmt_export.readers.folder import read_model_folder
from nmt_runtime import SearchOptions, Translator, console
from nmt_runtime.engine.model import Model
from nmt_runtime.jobs.evaluation import translate_segments
from nmt_runtime.jobs.scoring import score
from nmt_train import pipeline
from nmt_train.corpora.dataset import PairSet, load_dataset
from nmt_train.devices import World
from nmt_train.networks.base import PADDING
from nmt_train.networks.building import build_network
from nmt_train.recipe.files import read_recipe
from nmt_train.recipe.schema import Recipe, TrainingSettings, languages_of
from nmt_train.training.batches import Encoder, collate, group, longest_side
from nmt_train.training.run_folder import METRICS_NAME

ROOT = Path(__file__).resolve().parent.parent
CPU = World(torch.device("cpu"), bfloat16=False)


@torch.no_grad()
def accuracies(model: Checkpoint, pairs: PairSet, trained_on: Sequence[str]) -> dict[str, float]:
    """Teacher-forced, in percent, over a grid as wide as the longest target, as Keras pads a corpus.

    A network is taught one end token and no padding, so it counts as writing padding from its first end token
    at or after the reference's. Until then it is wrong.
    """
    network, encode = build_network(model, TrainingSettings(), CPU).eval(), Encoder(model)
    examples = [encode(*pair, pairs.direction) for pair in zip(pairs.sources, pairs.targets, strict=True)]
    examples = [each for each in examples if longest_side(each) <= encode.limit]
    longest = max(len(model.target_vocabulary.encode(text)) for text in trained_on)
    width = max(*(len(each.target) - 2 for each in examples), min(longest, encode.limit - 1))
    end = model.target_vocabulary.end_id
    words = right_words = right_padding = 0
    for batch in (collate(each, CPU.device) for each in group(examples, 2000)):
        previous, labels = (
            torch.nn.functional.pad(ids, (0, width - ids.shape[1]), value=PADDING)
            for ids in (batch.previous, batch.labels)
        )
        hidden = network(batch.source, previous.masked_fill(previous == PADDING, end))
        chosen = torch.nn.functional.linear(hidden, *network.output_layer()).argmax(2)  # [batch, width]
        is_word = (labels != PADDING) & (labels != end)
        words += int(is_word.sum())
        right_words += int(
            (is_word & (chosen == labels) & (labels != model.target_vocabulary.unknown_id)).sum()
        )
        right_padding += int(((~is_word & (chosen == end)).cumsum(1) > 0).sum())
    cells = len(examples) * width
    return {
        "accuracy_with_padding": 100 * (right_words + right_padding) / cells,
        "accuracy_of_padding_alone": 100 * (1 - words / cells),
        "accuracy_without_padding": 100 * right_words / words,
    }


def scores(outputs: Sequence[str], pairs: PairSet) -> dict[str, float]:
    usual = score(outputs, pairs.targets, languages_of(pairs.direction)[1])
    unigram = BLEU(max_ngram_order=1, tokenize="none", force=True).corpus_score(outputs, [pairs.targets])
    return {"unigram_bleu": unigram.score / 100, "bleu": usual.bleu, "chrf": usual.chrf}


def decoded(model: Model, pairs: PairSet, beam: int) -> dict[str, object]:
    """A sentence over the model's limit counts as an empty translation."""
    direction = model.manifest.direction(*languages_of(pairs.direction))
    limit = model.token_limit(direction)
    fitting = [text for text in pairs.sources if len(model.source_vocabulary.encode(text)) <= limit]
    started = time.perf_counter()
    found = dict(
        zip(fitting, model.translate(fitting, direction, SearchOptions(beam_size=beam)), strict=True)
    )
    speed = len(fitting) / (time.perf_counter() - started)
    outputs = [found[text][0].text if text in found else "" for text in pairs.sources]
    return {**scores(outputs, pairs), "sentences_a_second": speed}


def rival(name: str, recipe: Recipe, data: Path, pairs: PairSet) -> dict[str, float]:
    """Another model is given each sentence as it was written, and its output is cleaned up."""
    clean = recipe.cleanup.apply if recipe.cleanup else str
    raw = load_dataset(replace(recipe, cleanup=None, max_words=None), data).test
    written = {clean(text): text for each in raw for text in each.sources}
    translator = Translator.load(*languages_of(pairs.direction), model=name)
    outputs, _ = translate_segments(translator, [written.get(text, text) for text in pairs.sources])
    return scores(list(map(clean, outputs)), pairs)


def measure(recipe: Recipe, data: Path, folder: Path, against: Sequence[str]) -> dict[str, object]:
    checkpoint, model, dataset = read_model_folder(folder), Model(folder), load_dataset(recipe, data)
    trained_on = [text for corpus in dataset.corpora for each in corpus.facing() for text in each.targets]
    tests = {
        pairs.label: {
            "sentences": len(pairs.sources),
            **accuracies(checkpoint, pairs, trained_on),
            "greedy": decoded(model, pairs, 1),
            "beam_4": decoded(model, pairs, 4),
        }
        for pairs in dataset.test
    }
    # Only on the recipe's first test set: another model may have trained on a corpus's own split.
    tests[dataset.test[0].label] |= {name: rival(name, recipe, data, dataset.test[0]) for name in against}
    curve = [json.loads(line) for line in (folder / METRICS_NAME).read_text("utf-8").splitlines()]
    return {
        "training_pairs": sum(len(each.pairs) for each in dataset.corpora),
        "parameters": sum(map(math.prod, weight_shapes(checkpoint.network).values())),
        "training_minutes": curve[-1]["minutes"],
        "tests": tests,
        "curve": {key: [each[key] for each in curve] for key in ("step", "loss", "dev_loss", "dev_chrf")},
    }


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True)
@click.option("--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True)
@click.option(
    "--against", multiple=True, metavar="MODEL", help="Score this installed model too, or `starter`."
)
def main(names: Sequence[str], data: Path, against: Sequence[str]) -> None:
    for name in names:
        recipe, folder = (
            read_recipe(ROOT / "train" / "recipes" / f"{name}.toml"),
            ROOT / "runs" / "classic" / name,
        )
        if not folder.exists():
            pipeline.train(recipe, pipeline.Places(data=data, output=folder))
        rounded = json.loads(
            json.dumps(measure(recipe, data, folder, against)), parse_float=lambda text: round(float(text), 3)
        )
        path = ROOT / "benchmarks" / "results" / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(rounded, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
        print(name, json.dumps(rounded["tests"], ensure_ascii=False))


if __name__ == "__main__":
    console.run(main)
