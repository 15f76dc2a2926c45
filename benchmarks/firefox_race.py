"""Races whole processes, in turn, against Bergamot, with the real Portuguese students. Linux only.

    python3.10 -m venv build/bergamot && build/bergamot/bin/pip install --no-deps bergamot==0.4.5
    python benchmarks/firefox_race.py STUDENTS newstest2014.en everyday.pt [ROW...]

STUDENTS holds a folder of Mozilla's files for each direction, as `.ci/run` leaves them. The row `shortlist`
takes its two text files as a source and its reference.
"""

import argparse
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from heats import FORCED_LENGTH, Command, Heat, read_lines, run
from nmt_export.install.installer import export_model
from nmt_export.readers.registry import read_checkpoint
from nmt_export.writer import write_model
from nmt_runtime import SearchOptions
from nmt_runtime.engine.model import Model
from nmt_runtime.jobs.scoring import score
from processes import NMT_RUNTIME

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import marian_writer

HERE = Path(__file__).parent
ROWS = ("news", "everyday", "base-memory", "flat-base-memory", "sentence", "start", "shortlist")
BERGAMOT, OURS = "Bergamot", "nmt-runtime"


def files_of(students: Path, direction: str) -> Path:
    return next(students.glob(f"*/model.{direction}.*")).parent


def exported(files: Path, folder: Path, *, listed: bool = True) -> Path:
    if not folder.exists():
        checkpoint = read_checkpoint(files)
        export_model(checkpoint if listed else replace(checkpoint, shortlist=None), folder)
    return folder


def seeded_base_memory(real: Path, work: Path, *, flat: bool) -> tuple[Path, Path]:
    """Mozilla's files and our folder, with a real vocabulary and shortlist and weights that never end.

    Seeded weights are flat, so every step would score the whole vocabulary. Unless that is wanted, a few
    common ids are made to stand out, until about one step in ten is in doubt, as with the real students.
    """
    files, folder = (work / f"base-memory-{flat}-{kind}" for kind in ("files", "model"))
    if not folder.exists():
        config = marian_writer.student_config(384, 32000, encoder=6, decoder=4, heads=8, hidden=1536)
        tensors = marian_writer.random_tensors(config)
        tensors["decoder_ff_logit_out_b"][0, :2] = -15
        if not flat:
            tensors["Wemb"][2:50] *= 3
        shutil.copytree(real, files, ignore=shutil.ignore_patterns("model*.bin"), dirs_exist_ok=True)
        (files / "model.enpt.intgemm.alphas.bin").write_bytes(marian_writer.binary_model(config, tensors))
        write_model(read_checkpoint(files), folder)
    return files, folder


def of_one_length(lines: list[str], model: Model) -> list[str]:
    """Running text, cut into pieces that each have as many tokens as the outputs are forced to."""
    vocabulary, size = model.source_vocabulary, FORCED_LENGTH - 1
    ids = vocabulary.encode(" ".join(lines))
    pieces = (vocabulary.decode(ids[start : start + size]) for start in range(0, len(ids), size))
    return [piece for piece in pieces if len(vocabulary.encode(piece)) == size]


def compare_shortlist(folders: list[Path], sources: list[str], references: list[str]) -> None:
    models = [Model(folder) for folder in folders]
    direction = models[0].manifest.directions[0]
    fitting = [
        len(models[0].source_ids(each, direction)) <= models[0].token_limit(direction) for each in sources
    ]
    sources, references = (np.array(each)[fitting].tolist() for each in (sources, references))
    listed, whole = ([best.text for (best,) in model.translate(sources, direction)] for model in models)
    chrf = [f"{score(each, references, direction.target).chrf:.2f}" for each in (listed, whole)]
    changed = sum(map(str.__ne__, listed, whole))
    print(f"The shortlist changes {changed} of {len(sources)}. chrF is {chrf[0]}, and {chrf[1]} without it.")


def plan(row: str, first: list[str], second: list[str], options: argparse.Namespace) -> Heat:
    source, target = ("pt", "en") if row == "everyday" else ("en", "pt")
    files = files_of(options.students, source + target)
    folder = exported(files, options.work / "models" / (source + target))
    rival: Command = [options.bergamot, HERE / "bergamot_rival.py"]
    undirected: Command = [*NMT_RUNTIME, "translate", "--to", target, "--lines", "--offline"]
    ours: Command = [*undirected, "--from", source]
    ten_words = [line for line in first if len(line.split()) == 10]
    entrants, lines, judged_by = {BERGAMOT: [*rival, files], OURS: ours}, first[:2000], "time"
    match row:
        case "news" if options.without_shortlist:
            whole = exported(files, options.work / "enpt-whole", listed=False)
            entrants[f"{OURS}, no shortlist"] = [*ours, "--model", whole]
        case "everyday":
            lines = second[:10_000]
        case "base-memory" | "flat-base-memory":
            files, folder = seeded_base_memory(files, options.work, flat=row != "base-memory")
            model = Model(folder)
            lines, judged_by = of_one_length(first, model)[:1000], "length"
            search = SearchOptions(beam_size=1, max_length=FORCED_LENGTH)
            found = model.translate(lines[:100], model.manifest.directions[0], search)
            unsure = np.mean([np.exp(best.token_scores) < 0.5 for (best,) in found])
            print(f"The best id has under half the probability at {unsure:.0%} of the steps.\n")
            bare = [sys.executable, HERE / "race_rivals.py", "engine", folder, "--beam", "1"]
            entrants = {BERGAMOT: [*rival, files, "--lengths"], OURS: [*bare, "--length", str(FORCED_LENGTH)]}
        case "sentence":
            library = [sys.executable, HERE / "race_rivals.py", "library", folder, "--to", target]
            entrants = {BERGAMOT: [*rival, files, "--singly"], OURS: [*library, "--singly"]}
            lines, judged_by = ten_words[:60], "own clock"
        case "start":
            entrants[f"{OURS}, language detected"], lines = undirected, ten_words[:1]
    return Heat(row, entrants, [(line, "") for line in lines], judged_by)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("students", type=Path)
    parser.add_argument("english", type=Path)
    parser.add_argument("portuguese", type=Path)
    parser.add_argument(
        "rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; by default all but the last"
    )
    parser.add_argument("--bergamot", type=Path, default=Path("build/bergamot/bin/python"))
    parser.add_argument("--without-shortlist", action="store_true", help="race that too, on the news")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--work", type=Path, default=Path("build/race"), help="keeps the converted models")
    options = parser.parse_intermixed_args()
    if not set(options.rows) <= set(ROWS):
        parser.error(f"the rows are {', '.join(ROWS)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every start would compile numpy again
    os.environ["NMT_HOME"] = str(options.work)  # with both directions, as an install leaves it
    for name in ("enpt", "pten"):
        exported(files_of(options.students, name), options.work / "models" / name)
    texts = {"en": read_lines(options.english), "pt": read_lines(options.portuguese)}
    for row in options.rows or ROWS[:-1]:
        if row != "shortlist":  # we translate a repeated sentence only once, which would be no fair gain
            run(plan(row, *([*dict.fromkeys(each)] for each in texts.values()), options), options.rounds)
            continue
        for source, target in ("en", "pt"), ("pt", "en"):
            files, name = files_of(options.students, source + target), source + target
            both = [
                exported(files, options.work / "models" / name),
                exported(files, options.work / f"{name}-whole", listed=False),
            ]
            compare_shortlist(both, texts[source], texts[target])


if __name__ == "__main__":
    main()
