"""Sets the chat's doubt thresholds on dev data, and scores marked and unmarked turns on test data.

    python benchmarks/chat_doubt.py DATA

DATA holds dev/tatoeba.en-xx.tsv and test/tatoeba.en-xx.{en,xx}. A threshold is the highest that marks at most
one in ten good translations. That depends little on the model, since it does not ask how many are good.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import NamedTuple

from nmt_runtime.jobs.scoring import score
from nmt_tui.conversation import doubt
from nmt_tui.conversation.interpreter import BEAM, Interpreter, Request
from nmt_tui.conversation.library import Library
from nmt_tui.conversation.turns import other

GOOD = 0.6  # likeness to the reference
FALSE_ALARMS = 0.1


class Sample(NamedTuple):
    text: str
    reference: str
    flagged: bool
    two_way: float  # confidence
    one_way: float


def read_pairs(data: Path, split: str, language: str, count: int) -> list[tuple[str, ...]]:
    stem = data / split / f"tatoeba.en-{language}"
    if split == "dev":
        return [
            tuple(line.split("\t")) for line in Path(f"{stem}.tsv").read_text("utf-8").splitlines()[:count]
        ]
    sides = (Path(f"{stem}.{side}").read_text("utf-8").splitlines()[:count] for side in ("en", language))
    return list(zip(*sides, strict=True))


def samples(interpreter: Interpreter, source: str, pairs: Sequence[tuple[str, ...]]) -> Iterator[Sample]:
    backend, wanted = interpreter.backend, Event()
    # Translated together first, for speed: the turns then find their sentences in the backend's memory.
    together = backend.translate("\n\n".join(text for text, _ in pairs), source, BEAM, wanted)
    backend.translate(together.text, other(backend.pair, source), BEAM, wanted)
    for text, reference in pairs:
        turn = interpreter.interpret(Request(text=text, speaker=source, known=True), wanted)
        assert turn.wording, turn.error
        wording = interpreter.check(turn, turn.wording, wanted)
        confidences = (doubt.confidence(text, wording.score, back) for back in (wording.back, None))
        yield Sample(wording.text, reference, bool(wording.problems), *confidences)


def fit(dev: Sequence[Sample], measure: str) -> float:
    good = sorted(getattr(each, measure) for each in dev if doubt.likeness(each.text, each.reference) >= GOOD)
    return int(good[int(FALSE_ALARMS * len(good))] * 100) / 100


def row(name: str, test: Sequence[Sample], measure: str, threshold: float) -> str:
    groups: dict[bool, list[Sample]] = {True: [], False: []}
    for each in test:
        groups[each.flagged or getattr(each, measure) < threshold].append(each)
    # chrF is the same for every language.
    scores = [
        f"{score([each.text for each in group], [each.reference for each in group], 'en').chrf:.1f}"
        if group
        else "none"
        for group in groups.values()
    ]
    return f"| {name} | {len(groups[True]) / len(test):.0%} | {scores[0]} | {scores[1]} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--count", type=int, default=120, help="sentences for each direction and split")
    parser.add_argument("--languages", nargs="+", default=["de", "fr", "hi", "ko"])
    parser.add_argument("--model", action="append")
    arguments = parser.parse_args()
    library = Library(arguments.model or ["starter"])
    found: dict[str, dict[str, list[Sample]]] = {"dev": {}, "test": {}}
    for language in arguments.languages:
        interpreter = Interpreter(library.open(library.coverage(("en", language))))
        for split, directions in found.items():
            pairs = read_pairs(arguments.data, split, language, arguments.count)
            directions[f"en→{language}"] = list(samples(interpreter, "en", pairs))
            directions[f"{language}→en"] = list(
                samples(interpreter, language, [pair[::-1] for pair in pairs])
            )
    dev, test = ([each for group in directions.values() for each in group] for directions in found.values())
    two_way, one_way = fit(dev, "two_way"), fit(dev, "one_way")
    print(f"THRESHOLD = {two_way} (doubt.py has {doubt.THRESHOLD})")
    print(f"ONE_WAY_THRESHOLD = {one_way} (doubt.py has {doubt.ONE_WAY_THRESHOLD})")
    print(f"\nAt those thresholds, on {arguments.count} test sentences a direction:\n")
    print("| Direction | Marked | chrF, marked | chrF, others |\n|---|---|---|---|")
    for name, group in (found["test"] | {"all": test}).items():
        print(row(name, group, "two_way", two_way))
    print(row("all, by the score alone", test, "one_way", one_way))


if __name__ == "__main__":
    main()
