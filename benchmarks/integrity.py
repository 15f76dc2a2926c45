"""What protecting and checking cost: chrF, time and flags with the text pipeline, against the bare model.

python benchmarks/integrity.py SOURCE REFERENCE --from en --to de --model t5-small    (Linux only)
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import click

from nmt_runtime import EngineOptions, Flag, Passage, SearchOptions, Translator, console
from nmt_runtime.jobs import scoring
from nmt_runtime.passage import plain_text
from nmt_runtime.pipeline.segment.layout import Layout
from turns import timed_in_turns

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

Output = tuple[list[str], list[Flag]]


def bare(translator: Translator, lines: list[str]) -> Output:
    """Each line as one input. A bare model cannot split one that is over its limit, so it is cut."""
    for leg, model in zip(translator.route.legs, translator.models, strict=True):
        vocabulary, limit = model.source_vocabulary, model.token_limit(leg.direction)
        fitted = [
            line if len(ids := vocabulary.encode(line)) <= limit else vocabulary.decode(ids[: limit // 2])
            for line in lines
        ]
        lines = [best[0].text for best in model.translate(fitted, leg.direction, translator.search)]
    return lines, []


def checked(translator: Translator, lines: list[str]) -> Output:
    results = translator.translate_passages(as_passages(lines))
    return [plain_text(each.parts) for each in results], [flag for each in results for flag in each.flags]


def as_passages(lines: list[str]) -> list[Passage]:
    return [Passage((line,), number) for number, line in enumerate(lines, 1)]


def prepare(
    load: Callable[[], Translator], run: Callable[[Translator, list[str]], Output], lines: list[str]
) -> Callable[[], Output]:
    translator = load()
    bare(translator, lines[:16])  # so that neither run pays for the engine's first use
    return partial(run, translator, lines)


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
@click.option("--control", is_flag=True, help="Time the bare model against itself, to show the noise.")
def main(source_file, reference_file, source, target, models, beam, threads, limit, repeats, control):
    lines, references = (
        path.read_text("utf-8").removesuffix("\n").split("\n")[:limit]
        for path in (source_file, reference_file)
    )
    if len(lines) != len(references):
        raise click.UsageError(f"the source has {len(lines)} lines and the reference {len(references)}")
    engine, search = EngineOptions(threads=threads), SearchOptions(beam_size=beam)
    load = partial(Translator.load, source, target, model=models, engine=engine, search=search)
    runs = {"bare model": bare} | ({"bare again": bare} if control else {"pipeline": checked})
    pairs = [
        timed_in_turns([partial(prepare, load, run, lines) for run in runs.values()]) for _ in range(repeats)
    ]

    translator = load()
    route, flags = translator.route, pairs[0][1].result[1]
    sentences = sum(len(Layout(each, route.source, route.target).sentences) for each in as_passages(lines))
    flagged = len({(flag.line, flag.source) for flag in flags})
    print(f"{route.describe()}; {len(lines)} lines, beam {beam}, {translator.models[0].threads} threads")
    for name, timed in zip(runs, zip(*pairs, strict=True), strict=True):
        scores = scoring.score(timed[0].result[0], references, route.target)
        seconds = median(each.seconds for each in timed)
        print(f"{name:<11} chrF {scores.chrf:6.2f}  BLEU {scores.bleu:6.2f}  {seconds:7.2f} s")
    for name, field in (("elapsed", "seconds"), ("processor", "processor_seconds")):
        costs = [getattr(second, field) / getattr(first, field) - 1 for first, second in pairs]
        print(f"{name:<11} {median(costs):+.1%}, of {', '.join(f'{cost:+.1%}' for cost in costs)}")
    kinds = ", ".join(f"{kind} {count}" for kind, count in Counter(flag.kind for flag in flags).most_common())
    print(f"flagged     {flagged} of {sentences} sentences, {flagged / max(sentences, 1):.2%}  {kinds}")
    print(f"signature   {scores.chrf_signature}")


if __name__ == "__main__":
    console.run(main)
