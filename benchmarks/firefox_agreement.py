"""Trains a small model of Firefox's kind, saves it in Marian's binary format, and runs that one file here and
in two engines that share no code with ours.

\b
    npm install --prefix DIR @browsermt/bergamot-translator@0.4.9
    python benchmarks/firefox_agreement.py TRAIN.tsv[.gz] DEV.tsv WORK_DIR \\
        DIR/node_modules/@browsermt/bergamot-translator

Both files hold English and German columns. Training takes about ten minutes of one core; a second run finds
it done in WORK_DIR. The engines are Bergamot, which is Marian itself, and fxtranslate. The exit status is 1
unless, against each, 90% of outputs are identical and chrF is within 0.5.
"""

import dataclasses
import gzip
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import torch
from msgspec.structs import replace

from nmt_export.networks.checkpoint import Checkpoint
from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.jobs.scoring import score
from nmt_runtime.options import EngineOptions, Precision
from nmt_train.devices import join_world
from nmt_train.recipe.schema import TrainingSettings

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import firefox_witness, marian_writer

MOST_WORDS, DEV_SENTENCES, VOCABULARY_SIZE = 7, 200, 3072
DISTILLED_PAIRS = 50_000


def short_pairs(path: Path) -> list[tuple[str, str]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    rows = (line.split("\t") for line in data.decode().splitlines())
    return [(row[0], row[1]) for row in rows if max(len(side.split()) for side in row[:2]) <= MOST_WORDS]


def ours(checkpoint: Checkpoint, sources: list[str], precision: Precision = "int8") -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        write_model(checkpoint, Path(folder))
        model = Model(Path(folder), EngineOptions(device="cpu", precision=precision, threads=1))
        return [best.text for (best,) in model.translate(sources, checkpoint.directions[0])]


def bergamot(package: Path, files: Path, sources: list[str]) -> list[str]:
    command = ["node", Path(__file__).with_name("firefox_bergamot.mjs"), package.resolve(), files]
    return subprocess.check_output(command, input="\n".join(sources), encoding="utf-8").splitlines()


def compare(label: str, here: list[str], there: list[str], references: list[str]) -> bool:
    same = sum(map(str.__eq__, here, there))
    our_chrf, their_chrf = (score(each, references, "de").chrf for each in (here, there))
    print(f"| {label} | {same} of {len(here)} | {our_chrf:.2f} | {their_chrf:.2f} |")
    return same >= 0.9 * len(here) and abs(our_chrf - their_chrf) <= 0.5


@click.command(help=__doc__)
@click.argument("train_file", type=click.Path(exists=True, path_type=Path))
@click.argument("dev_file", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.argument("package", type=click.Path(exists=True, path_type=Path))
@click.option("--steps", default=3000, show_default=True)
def main(train_file: Path, dev_file: Path, work: Path, package: Path, steps: int) -> None:
    torch.set_num_threads(1)
    pairs = short_pairs(train_file)
    # Single sentences, since Bergamot would split the others and translate each part alone.
    dev = [pair for pair in short_pairs(dev_file) if not re.search(r"[.!?]\W* ", pair[0])][:DEV_SENTENCES]
    random.Random(0).shuffle(pairs)
    choosing, pairs = pairs[:100], pairs[100:]  # the checkpoint is not chosen on the compared sentences
    sample = [side for pair in pairs[:20_000] for side in pair]
    vocabulary = marian_writer.student_vocabulary(sample, VOCABULARY_SIZE)
    config = marian_writer.student_config(128, VOCABULARY_SIZE, encoder=2, decoder=2, hidden=384)
    settings = TrainingSettings(
        steps=steps,
        batch_tokens=2400,
        accumulate=1,
        learning_rate=3e-3,
        label_smoothing=0.1,
        validations=4,
        average=1,
    )
    start = firefox_witness.untrained_student(config, [vocabulary] * 2, work / "start")
    with join_world(settings.precision) as world:
        teacher = firefox_witness.train_student(start, pairs, choosing, settings, work, world)
        # As Mozilla's models do, it then learns from a model's greedy output.
        lessons = [source for source, _ in pairs[:DISTILLED_PAIRS]]
        distilled = list(zip(lessons, ours(teacher, lessons), strict=True))
        settings = replace(settings, steps=steps // 3, learning_rate=1.5e-3, label_smoothing=0, validations=1)
        trained = firefox_witness.train_student(
            teacher, distilled, choosing, settings, work / "student", world
        )

    student = firefox_witness.saved_student(config, trained, pairs, best=50)
    read = read_checkpoint(files := student.write(work / "files"))
    sources, references = map(list, zip(*dev, strict=True))
    found, marian = ours(read, sources), bergamot(package, files, sources)
    rust = list(map(student.witness().translate, sources))
    print("| Engines | Identical | The first's chrF | The second's |\n|---|---|---|---|")
    agreed = compare("Ours and Bergamot", found, marian, references)
    agreed &= compare("Ours and fxtranslate", found, rust, references)
    compare("Bergamot and fxtranslate", marian, rust, references)

    tensors = marian_writer.marian_tensors(config, trained.weights)
    exact = dataclasses.replace(student, model=marian_writer.binary_model(config, tensors, quantized=False))
    found = ours(read_checkpoint(exact.write(work / "float-files")), sources, "float32")
    rust = list(map(exact.witness().translate, sources))
    agreed &= compare("Ours and fxtranslate, from a float32 file", found, rust, references)
    sys.exit(not agreed)


if __name__ == "__main__":
    main()
