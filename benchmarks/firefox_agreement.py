"""Trains a small model of Firefox's kind, saves it in Marian's binary format, and runs that one file here and
in two engines that share no code with ours.

\b
    npm install --prefix DIR @browsermt/bergamot-translator@0.4.9
    python benchmarks/firefox_agreement.py TRAIN.tsv[.gz] DEV.tsv WORK_DIR \\
        DIR/node_modules/@browsermt/bergamot-translator

Both files hold English and German columns. Training takes about three minutes of one core; a second run finds
it done in WORK_DIR. Bergamot is Marian itself, and the exit status is 1 unless 90% of outputs are the same as
its own and chrF is within 0.5. fxtranslate starts its decoder from the end token, where Marian starts from 0.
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

from nmt_export.checkpoint import Checkpoint
from nmt_export.readers import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.model import Model
from nmt_runtime.options import EngineOptions, Precision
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
@click.option("--steps", default=900, show_default=True)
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
        steps=steps, batch_tokens=2400, accumulate=1, learning_rate=3e-3, dropout=0, validations=4, average=1
    )
    with join_world(settings.precision) as world:
        trained = firefox_witness.train_student(
            config, [vocabulary] * 2, pairs, choosing, settings, work, world=world
        )
    student = firefox_witness.saved_student(config, trained, pairs, best=50)
    read = read_checkpoint(files := student.write(work / "files"))
    sources, references = map(list, zip(*dev, strict=True))
    found, marian = ours(read, sources), bergamot(package, files, sources)
    rust = list(map(student.witness().translate, sources))
    like_rust = dataclasses.replace(read, network=replace(read.network, zero_start=False))
    print("| Against | Identical | Our chrF | Its chrF |\n|---|---|---|---|")
    agreed = compare("Bergamot", found, marian, references)
    compare("Bergamot, with ours in float32", ours(read, sources, "float32"), marian, references)
    compare("fxtranslate", found, rust, references)
    compare("fxtranslate, with ours starting as it does", ours(like_rust, sources), rust, references)
    sys.exit(not agreed)


if __name__ == "__main__":
    main()
