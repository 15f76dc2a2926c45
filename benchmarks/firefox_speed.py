"""Times one file in Marian's binary format here and in fxtranslate, at the shapes of Firefox's models.

    python benchmarks/firefox_speed.py

The weights are seeded and can never end a sentence, so fxtranslate writes up to its limit of about twice the
source, and we are given that same limit. Each engine has one core, loading is not timed, and fxtranslate gets
the best of its settings: with the shortlist or without, and for a file, by the sentence or all at once.
"""

import itertools
import string
import sys
import tempfile
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click
import fxtranslate
import numpy as np
from sentencepiece import sentencepiece_model_pb2

from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime.engine.model import Model
from nmt_runtime.options import EngineOptions, SearchOptions

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import marian_writer

SHAPES = {"tiny": (256, 2), "base-memory": (384, 4)}  # width and decoder layers
LENGTHS = (10, 20, 30)  # in words, each of which is one piece
SIZE, FIRST_WORD = 32_000, 264


def zipf(random: np.random.Generator, *shape: int) -> np.ndarray:
    """Word ids that are as unevenly common as a language's, so that shortlists overlap as real ones do."""
    shares = 1 / np.arange(1, SIZE - FIRST_WORD + 1)
    return FIRST_WORD + random.choice(len(shares), shape, p=shares / shares.sum())


def word_vocabulary() -> tuple[bytes, list[str]]:
    model = sentencepiece_model_pb2.ModelProto.FromString(
        marian_writer.student_vocabulary(["a."], FIRST_WORD)
    )
    for letters in itertools.islice(itertools.product(string.ascii_lowercase, repeat=4), SIZE - FIRST_WORD):
        model.pieces.add(piece="▁" + "".join(letters).capitalize(), score=-1)
    return model.SerializeToString(), [entry.piece.lstrip("▁") for entry in model.pieces]


def endless_model(width: int, decoder_layers: int) -> bytes:
    config = marian_writer.student_config(
        width, SIZE, encoder=6, decoder=decoder_layers, heads=8, hidden=1536
    )
    tensors = marian_writer.random_tensors(config)
    tensors["decoder_ff_logit_out_b"][0, :FIRST_WORD] = -30
    return marian_writer.binary_model(config, tensors)


def speed(work: Callable[[], Sequence[str]], words: int, repeats: int) -> float:
    """Words a second in the best run, each of which must write exactly `words`."""

    def checked() -> None:
        if (written := len(" ".join(work()).split())) != words:
            sys.exit(f"an engine wrote {written} words and not {words}, so the times cannot be compared")

    return words / min(timeit.repeat(checked, number=1, repeat=repeats))


def race(
    model: Model, rivals: Sequence[fxtranslate.Translator], groups: list[list[str]], repeats: int
) -> str:
    limits = [len(rivals[0].translate(group[0]).split()) for group in groups]
    sentences, words = [*itertools.chain(*groups)], sum(limits) * len(groups[0])

    def ours(at_once: int) -> list[str]:
        return [
            best.text
            for group, limit in zip(groups, limits, strict=True)
            for start in range(0, len(group), at_once)
            for (best,) in model.translate(
                group[start : start + at_once],
                model.manifest.directions[0],
                SearchOptions(beam_size=1, max_length=limit),
            )
        ]

    rate = partial(speed, words=words, repeats=repeats)
    singly = max(rate(lambda each=each: [*map(each.translate, sentences)]) for each in rivals)
    whole = max(rate(lambda each=each: [each.translate_long(" ".join(sentences))]) for each in rivals)
    pairs = (rate(partial(ours, len(sentences))), max(singly, whole)), (rate(partial(ours, 1)), singly)
    return " | ".join(f"{here:,.0f} | {there:,.0f} | {here / there:.2f}" for here, there in pairs)


@click.command(help=__doc__)
@click.option("--sentences", default=32, show_default=True, help="Of each length.")
@click.option("--repeats", default=4, show_default=True)
@click.option("--shape", "shapes", type=click.Choice(list(SHAPES)), multiple=True, default=list(SHAPES))
def main(sentences: int, repeats: int, shapes: Sequence[str]) -> None:
    random, (vocabulary, pieces) = np.random.default_rng(0), word_vocabulary()
    lists = [list(dict.fromkeys(row))[:50] for row in zipf(random, SIZE, 70).tolist()]
    shortlist = marian_writer.binary_shortlist(lists)
    groups = [[" ".join(pieces[i] for i in ids) + "." for ids in zipf(random, sentences, n)] for n in LENGTHS]
    print("Target tokens a second\n")
    print("| Shape | A file: ours | fxtranslate | Ratio | A sentence at a time: ours | fxtranslate | Ratio |")
    print("|---|---|---|---|---|---|---|")
    for shape in shapes:
        data = endless_model(*SHAPES[shape])
        rivals = [fxtranslate.Translator(data, vocabulary, vocabulary, each) for each in (shortlist, None)]
        with tempfile.TemporaryDirectory() as scratch:
            files = marian_writer.write_folder(Path(scratch, "files"), data, [vocabulary], shortlist)
            write_model(read_checkpoint(files), Path(scratch, "model"))
            model = Model(Path(scratch, "model"), EngineOptions(device="cpu", threads=1))
            print(f"| {shape} | {race(model, rivals, groups, repeats)} |")
    print(f"\nfxtranslate's kernel: {rivals[0].backend()}")


if __name__ == "__main__":
    main()
