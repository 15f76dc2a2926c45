"""Races whole processes, in turn, on t5-small from English to German with a beam of 4. Linux only.

    pip install -e ".[bench]"
    python benchmarks/race.py newstest2014.en newstest2014.de

The fast engines translate the whole set, several times. The slow ones run once on its first sentences.
Optimum needs an older transformers, so it is installed into an environment of its own, if it can be.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from nmt_runtime.scoring import score
from processes import NMT_RUNTIME, Cost, measure
from race_rivals import MODEL

RIVALS = Path(__file__).with_name("race_rivals.py")
OPTIMUM_PACKAGES = ["torch==2.13.0", "optimum-onnx[onnxruntime]"]

Entrant = Callable[[Path], list[str | Path]]  # from a source file to the command that translates it


def ours(precision: str) -> Entrant:
    options = ["--from", "en", "--to", "de", "--lines", "--model", MODEL, "--offline", "--device", "cpu"]
    return lambda source: [*NMT_RUNTIME, "translate", source, *options, "--precision", precision]


def rival(engine: str, work: Path, python: str | Path = sys.executable) -> Entrant:
    folder = work / engine
    if not folder.exists():
        subprocess.run([python, RIVALS, engine, "prepare", folder], check=True, stdout=sys.stderr)
    return lambda source: [python, RIVALS, engine, source, folder]


def optimum(work: Path) -> dict[str, Entrant]:
    python = work / "optimum-venv" / "bin" / "python"
    try:
        if not (work / "optimum").exists():
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *OPTIMUM_PACKAGES], check=True)
        return {"Optimum ONNX float32": rival("optimum", work, python)}
    except subprocess.CalledProcessError:
        print("Optimum could not be installed or could not export, so it is left out.\n")
        return {}


def race(entrants: dict[str, tuple[Entrant, int]], sources: Sequence[str], references: Sequence[str]) -> None:
    """Run each entrant its number of times, in turn, and print a table. Speeds are against the first."""
    costs: dict[str, list[Cost]] = {name: [] for name in entrants}
    outputs = {}
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "source.txt"), Path(folder, "output.txt")
        source.write_text("".join(f"{line}\n" for line in sources), "utf-8")
        for turn in range(max(rounds for _, rounds in entrants.values())):
            for name, (entrant, rounds) in entrants.items():
                if turn < rounds:
                    with output.open("wb") as file:
                        costs[name].append(measure(entrant(source), file))
                    outputs[name] = read_lines(output)

    print(
        f"| {len(sources):,} sentences | Seconds | Speed | Peak MB | chrF | BLEU |\n|---|---|---|---|---|---|"
    )
    baseline = statistics.median(cost.seconds for cost in next(iter(costs.values())))
    for name, runs in costs.items():
        seconds = ", ".join(f"{cost.seconds:.1f}" for cost in runs)
        speed = baseline / statistics.median(cost.seconds for cost in runs)
        peak, scores = max(cost.peak_megabytes for cost in runs), score(outputs[name], references, "de")
        print(f"| {name} | {seconds} | {speed:.2f} | {peak:.0f} | {scores.chrf:.2f} | {scores.bleu:.2f} |")
    print(f"\n{scores.chrf_signature}\n{scores.bleu_signature}\n", flush=True)


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument(
        "--rounds", type=int, default=3, help="runs of the two int8 engines; 0 leaves them out"
    )
    parser.add_argument("--no-float32", action="store_true", help="leave out our float32 run")
    parser.add_argument("--slow-sentences", type=int, default=128, help="0 leaves the slow engines out")
    parser.add_argument("--work", type=Path, default=Path("build/race"), help="keeps the converted models")
    arguments = parser.parse_args()
    sources, references = read_lines(arguments.source), read_lines(arguments.reference)
    work, count = arguments.work, arguments.slow_sentences
    work.mkdir(parents=True, exist_ok=True)

    if "avx512_vnni" in Path("/proc/cpuinfo").read_text():
        os.environ.setdefault(
            "CT2_FORCE_CPU_ISA", "AVX512"
        )  # its best setting, which it does not pick itself
    subprocess.run([*NMT_RUNTIME, "models", "install", MODEL], check=True, stdout=sys.stderr)
    fast = {"CTranslate2 int8": rival("ctranslate2", work), "nmt-runtime int8": ours("int8")}
    if arguments.rounds:
        entrants = {name: (entrant, arguments.rounds) for name, entrant in fast.items()}
        if not arguments.no_float32:
            entrants["nmt-runtime float32"] = ours("float32"), 1
        race(entrants, sources, references)
    if count:
        everyone = fast | {"transformers float32": rival("transformers", work)} | optimum(work)
        race({name: (entrant, 1) for name, entrant in everyone.items()}, sources[:count], references[:count])


if __name__ == "__main__":
    main()
