"""Runs whole processes in turn on the same sentences, and prints a table of how they did."""

import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nmt_runtime.jobs.scoring import score
from processes import Cost, measure

FORCED_LENGTH = 32

Command = list[str | Path]  # the source file is added at the end


@dataclass(frozen=True)
class Heat:
    title: str
    entrants: dict[str, Command]  # speeds are against the first
    pairs: Sequence[tuple[str, str]]
    judged_by: str = (
        "scores"  # or "time" alone, or "length", or "own clock" for a process that prints its seconds
    )
    language: str = "de"  # of the references


def run(heat: Heat, rounds: int) -> None:
    costs: dict[str, list[Cost]] = {name: [] for name in heat.entrants}
    outputs = {}
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "source.txt"), Path(folder, "output.txt")
        source.write_text("".join(f"{line}\n" for line, _ in heat.pairs), "utf-8")
        for name, command in [*heat.entrants.items()] * rounds:
            with output.open("wb") as file:
                cost = measure([*command, source], file)
            outputs[name] = lines = read_lines(output)
            if heat.judged_by == "length" and set(lines) != {str(FORCED_LENGTH)}:
                sys.exit(f"{name} wrote other lengths than {FORCED_LENGTH}, so the times cannot be compared")
            costs[name].append(
                Cost(float(lines[0]), cost.peak_megabytes) if heat.judged_by == "own clock" else cost
            )

    print(f"| {heat.title}, {len(heat.pairs):,} lines | Seconds | Speed | Peak MB | chrF | BLEU |")
    print("|---" * 6 + "|")
    baseline = next(iter(costs.values()))
    for name, runs in costs.items():
        seconds = ", ".join(f"{cost.seconds:.3g}" for cost in runs)
        speed = statistics.median(
            first.seconds / own.seconds for first, own in zip(baseline, runs, strict=True)
        )
        quality = " | "
        if heat.judged_by == "scores":
            scores = score(outputs[name], [reference for _, reference in heat.pairs], heat.language)
            quality = f"{scores.chrf:.2f} | {scores.bleu:.2f}"
        peak = max(cost.peak_megabytes for cost in runs)
        print(f"| {name} | {seconds} | {speed:.2f} | {peak:.0f} | {quality} |")
    print(flush=True)


def read_lines(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")
