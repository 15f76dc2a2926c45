"""Trains a small model of Firefox's kind, saves it in Marian's binary format, and runs that one file both
here and in fxtranslate, an engine that shares no code with ours.

    python benchmarks/firefox_agreement.py TRAIN.tsv[.gz] DEV.tsv WORK_DIR

Both files hold English and German columns. Training takes about three minutes of one core; a second run finds
it done in WORK_DIR. The exit status is 1 unless 90% of outputs are identical and chrF is within 0.5.
"""

import dataclasses
import gzip
import random
import sys
import tempfile
from pathlib import Path

import click
import torch

from nmt_export.readers import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.model import Model
from nmt_runtime.options import EngineOptions
from nmt_runtime.scoring import score
from nmt_train.devices import join_world
from nmt_train.recipe import TrainingSettings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import firefox_witness
import marian_writer

MOST_WORDS, DEV_SENTENCES, VOCABULARY_SIZE = 7, 200, 3072


def short_pairs(path: Path) -> list[tuple[str, str]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = (line.split("\t") for line in data.decode().splitlines())
    return [(row[0], row[1]) for row in rows if max(len(side.split()) for side in row[:2]) <= MOST_WORDS]


def compare(student: firefox_witness.Student, dev: list[tuple[str, str]], label: str) -> bool:
    sources, references = map(list, zip(*dev, strict=True))
    theirs = list(map(student.witness().translate, sources))
    their_chrf, agreed = score(theirs, references, "de").chrf, True
    with tempfile.TemporaryDirectory() as scratch:
        write_model(read_checkpoint(student.write(Path(scratch, "files"))), folder := Path(scratch, "model"))
        for precision in ("int8", "float32"):
            model = Model(folder, EngineOptions(device="cpu", precision=precision, threads=1))
            ours = [best.text for (best,) in model.translate(sources, model.manifest.directions[0])]
            same, chrf = sum(map(str.__eq__, ours, theirs)), score(ours, references, "de").chrf
            print(f"| {label} | {precision} | {same} of {len(dev)} | {chrf:.2f} | {their_chrf:.2f} |")
            agreed &= same >= 0.9 * len(dev) and abs(chrf - their_chrf) <= 0.5
    return agreed


@click.command(help=__doc__)
@click.argument("train_file", type=click.Path(exists=True, path_type=Path))
@click.argument("dev_file", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--steps", default=900, show_default=True)
def main(train_file: Path, dev_file: Path, work: Path, steps: int) -> None:
    torch.set_num_threads(1)
    pairs, dev = short_pairs(train_file), short_pairs(dev_file)[:DEV_SENTENCES]
    random.Random(0).shuffle(pairs)
    choosing, pairs = pairs[:100], pairs[100:]  # the checkpoint is not chosen on the compared sentences
    sample = [side for pair in pairs[:20_000] for side in pair]
    vocabulary = marian_writer.student_vocabulary(sample, VOCABULARY_SIZE)
    config = marian_writer.student_config(128, VOCABULARY_SIZE, encoder=2, decoder=2, hidden=384)
    settings = TrainingSettings(
        steps=steps, batch_tokens=2400, accumulate=1, learning_rate=3e-3, dropout=0, validations=4, average=1
    )
    with join_world(settings.precision) as world:
        trained = firefox_witness.train_student(
            config, [vocabulary] * 2, pairs, choosing, settings, work, world=world
        )
    student = firefox_witness.saved_student(config, trained, pairs, best=50)
    student.write(work / "files")
    print("| Shortlist | Our precision | Identical | Our chrF | fxtranslate's chrF |\n|---|---|---|---|---|")
    verdicts = [
        compare(student, dev, "yes"),
        compare(dataclasses.replace(student, shortlist=None), dev, "no"),
    ]
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
