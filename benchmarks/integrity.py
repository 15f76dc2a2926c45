"""What protecting and checking cost: chrF, time and flags with the text pipeline, against the bare model.

python benchmarks/integrity.py SOURCE REFERENCE --from en --to de --model t5-small    (Linux only)
"""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from pathlib import Path
from statistics import median

import click

from nmt_runtime import EngineOptions, Passage, SearchOptions, Translator, console, scoring
from nmt_runtime.passage import plain_text
from nmt_runtime.text.layout import Layout

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def bare(translator: Translator, lines: list[str]) -> list[str]:
    """Each line as one input. A bare model cannot split one that is over its limit, so it is cut."""
    for leg, model in zip(translator.route.legs, translator.models, strict=True):
        vocabulary, limit = model.source_vocabulary, model.token_limit(leg.direction)
        fitted = [
            line if len(ids := vocabulary.encode(line)) <= limit else vocabulary.decode(ids[: limit // 2])
            for line in lines
        ]
        lines = [best[0].text for best in model.translate(fitted, leg.direction, translator.search)]
    return lines


def timed_in_turn(runs: dict[str, Callable[[], None]], repeats: int) -> dict[str, list[float]]:
    seconds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            start = time.perf_counter()
            run()
            seconds[name].append(time.perf_counter() - start)
    return seconds


def timed_side_by_side(runs: Sequence[Callable[[], object]]) -> list[float]:
    """The processor time of two runs at once. They trade cores, so a busy host slows both alike."""
    cores, threads = sorted(os.sched_getaffinity(0))[:2], []

    def timed(run: Callable[[], object]) -> float:
        threads.append(threading.get_native_id())
        start = time.thread_time()
        run()
        return time.thread_time() - start

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(timed, run) for run in runs]
        for turn in count():
            if not wait(futures, timeout=0.5).not_done:
                break
            for place, thread in enumerate(threads, turn):
                os.sched_setaffinity(thread, {cores[place % len(cores)]})
        return [future.result() for future in futures]


@click.command(help=__doc__.splitlines()[0])
@click.argument("source_file", type=FILE)
@click.argument("reference_file", type=FILE)
@click.option("--from", "source", required=True)
@click.option("--to", "target", required=True)
@click.option("--model", "models", multiple=True)
@click.option("--beam", default=4)
@click.option("--threads", type=int)
@click.option("--limit", type=click.IntRange(1), help="Use only the first so many lines.")
@click.option("--repeats", type=click.IntRange(1), default=5, help="Pairs of runs. The median ratio counts.")
def main(source_file, reference_file, source, target, models, beam, threads, limit, repeats):
    lines, references = (
        path.read_text("utf-8").removesuffix("\n").split("\n")[:limit]
        for path in (source_file, reference_file)
    )
    if len(lines) != len(references):
        raise click.UsageError(f"the source has {len(lines)} lines and the reference {len(references)}")
    engine, search = EngineOptions(threads=threads), SearchOptions(beam_size=beam)
    translator = Translator.load(source, target, model=models, engine=engine, search=search)
    route, passages = translator.route, [Passage((line,), number) for number, line in enumerate(lines, 1)]
    outputs, flags = {}, []

    def run_bare():
        outputs["bare model"] = bare(translator, lines)

    def run_pipeline():
        results = translator.translate_passages(passages)
        outputs["pipeline"] = [plain_text(each.parts) for each in results]
        flags[:] = [flag for each in results for flag in each.flags]

    bare(translator, lines[:16])  # so that neither run pays for the engine's first use
    seconds = timed_in_turn({"bare model": run_bare, "pipeline": run_pipeline}, repeats)
    single = Translator(route, engine=EngineOptions(threads=1), search=search)
    alone, checked = timed_side_by_side(
        [lambda: bare(single, lines), lambda: single.translate_passages(passages)]
    )
    sentences = sum(len(Layout(passage, route.source, route.target).sentences) for passage in passages)
    flagged = len({(flag.line, flag.source) for flag in flags})

    print(f"{route.describe()}; {len(lines)} lines, beam {beam}, {translator.models[0].threads} threads")
    for name, hypotheses in outputs.items():
        scores = scoring.score(hypotheses, references, route.target)
        print(f"{name:<11} chrF {scores.chrf:6.2f}  BLEU {scores.bleu:6.2f}  {median(seconds[name]):7.2f} s")
    costs = [second / first - 1 for first, second in zip(*seconds.values(), strict=True)]
    print(f"time        {median(costs):+.1%}, of {', '.join(f'{cost:+.1%}' for cost in costs)}")
    print(f"one thread  {checked / alone - 1:+.1%} of {alone:.1f} s, side by side")
    kinds = ", ".join(f"{kind} {count}" for kind, count in Counter(flag.kind for flag in flags).most_common())
    print(f"flagged     {flagged} of {sentences} sentences, {flagged / max(sentences, 1):.2%}  {kinds}")
    print(f"signature   {scores.chrf_signature}")


if __name__ == "__main__":
    console.run(main)
